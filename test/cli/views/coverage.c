/* Traces that are more or less than all events of functions: zones, missing frames, summaries with
 * folded paths, samples and rings. */
#include "core/base/array.h"
#include "test/support/cli_harness.h"

CLI_SUITE(view_coverage);

static uint32_t add_stand_in(struct trace_builder *b, const char *name, uint64_t flags)
{
    return builder_function_record(
        b, (struct function_record){.flags = FUNCTION_ZONE | flags, .symbol = span_of_text(name)});
}

static void add_records(struct trace_builder *b, enum chunk_kind kind, const void *records,
                        size_t record_bytes, size_t count)
{
    struct buffer payload = {0};
    for (size_t i = 0; i < count; i++)
        record_write(&payload, kind, (const char *)records + i * record_bytes);
    builder_flush(b);
    chunk_write(&b->writer, (uint16_t)kind, buffer_span(&payload), 0, NULL);
    buffer_deinit(&payload);
}

#define ADD_RECORDS(b, kind, list)                                                                 \
    add_records(b, kind, list, sizeof *(list), sizeof(list) / sizeof *(list))

static struct times spent(uint64_t ns)
{
    return (struct times){.raw_ns = ns, .net_ns = ns};
}

Test(view_coverage, zones_keep_their_names_as_given)
{
    struct trace_builder *b = builder_create();
    builder_call(b, builder_zone(b, "_ZN4json5parseEv"), 50);
    builder_call(b, builder_zone(b, "load.part.0"), 40);
    builder_call(b, builder_zone(b, "Java_a_b"), 30);
    builder_call(b, builder_zone(b, "work"), 20);
    builder_call(b, builder_function(b, "work"), 10);
    cli_save(b, "out.trc");
    cli_expect_text(cli_labels(""),
                    "_ZN4json5parseEv\nload.part.0\nJava_a_b\nwork [zone]\nwork [app]\n");
    cli_expect_rows("--include load.part.0", "[{'function': 'load.part.0', 'kind': 'zone',"
                                             " 'signature': 'load.part.0', 'module': null}]");
    cli_expect_column("--by-module", "module", "(zones) app");
    cli_expect_text(cli_run("").err, "");
}

Test(view_coverage, zones_are_not_suggested_for_exclusion)
{
    struct trace_builder *b = builder_create();
    uint32_t zone = builder_zone(b, "block"), function = builder_function(b, "tiny");
    for (int i = 0; i < 200; i++) {
        builder_call(b, zone, 5);
        builder_call(b, function, 5);
    }
    cli_save(b, "out.trc");
    cli_expect_column("--suggest-exclusions", "pattern", "tiny");
}

Test(view_coverage, missing_frames_are_marked_and_explained)
{
    struct trace_builder *b = cli_letters();
    builder_resume(b, add_stand_in(b, MISSING_FRAMES_NAME, FUNCTION_MISSING), false);
    cli_play(b, "a 10 . b 5");
    cli_save(b, "out.trc");
    cli_expect_column("--by-path", "kind", "missing-frames function function");
    static const char *const VIEWS[] = {"", "--by-path", "--stacks", "--callers a", "--slowest a"};
    for (size_t i = 0; i < COUNT_OF(VIEWS); i++)
        cli_expect_part(cli_run(VIEWS[i]).out, "(missing frames): callers entered before");
}

/* a calls b, and below a, 60 ns are folded: in them b ran for 10 ns, and a library's outer for 50,
 * of which 30 were in its inner. Three threads have ended. */
static void save_folded_summary(uint64_t flags)
{
    struct trace_builder *b = cli_letters();
    struct function_record in_library = {.module = builder_module(b, "/lib/x.so", "x")};
    in_library.offset = 16, in_library.symbol = span_of_text("outer");
    uint32_t outer = builder_function_record(b, in_library);
    in_library.offset = 32, in_library.symbol = span_of_text("inner");
    uint32_t inner = builder_function_record(b, in_library);
    uint32_t more = add_stand_in(b, OVERFLOW_NAME, FUNCTION_OVERFLOW);
    b->current->record.flags = THREAD_ENDED;
    struct process_totals_record process[] = {{.flags = flags, .events = 18, .path_limit = 2}};
    struct thread_totals_record threads[] = {{1, 3, 9, 0, spent(180)}};
    struct path_totals_record paths[] = {
        {.function = 1, .calls = 1, .exclusive = spent(100)},
        {.rows_back = 1, .function = 2, .calls = 2, .exclusive = spent(20)},
        {.rows_back = 2, .function = more, .calls = 6, .exclusive = spent(60)},
    };
    struct folded_totals_record folded[] = {
        {.function = 2, .calls = 1, .exclusive = spent(10), .inclusive = spent(10)},
        {.function = outer, .calls = 2, .exclusive = spent(20), .inclusive = spent(50)},
        {.function = inner, .calls = 3, .exclusive = spent(30), .inclusive = spent(30)},
    };
    ADD_RECORDS(b, CHUNK_PROCESS_TOTALS, process);
    ADD_RECORDS(b, CHUNK_THREAD_TOTALS, threads);
    ADD_RECORDS(b, CHUNK_PATH_TOTALS, paths);
    ADD_RECORDS(b, CHUNK_FOLDED_TOTALS, folded);
    cli_save(b, "out.trc");
}

Test(view_coverage, folded_paths_count_exactly_by_function)
{
    save_folded_summary(0);
    cli_expect_rows("", "[{'function': 'a', 'calls': 1, 'inclusive_ns': 180, 'exclusive_ns': 100},"
                        " {'function': 'b', 'calls': 3, 'inclusive_ns': 30, 'exclusive_ns': 30},"
                        " {'function': 'inner', 'calls': 3, 'inclusive_ns': 30},"
                        " {'function': 'outer', 'calls': 2, 'inclusive_ns': 50}]");
    cli_expect_column("--by-path", "kind", "function more-paths function");
    cli_expect_part(cli_run("--by-path").out, "(more paths): all the paths there");
}

Test(view_coverage, views_that_folded_paths_make_inexact_say_so)
{
    save_folded_summary(0);
    cli_expect_rows("--by-module",
                    "[{'module': 'app', 'calls': 4, 'exclusive_ns': 130, 'inclusive_ns': 180},"
                    " {'module': 'x.so', 'calls': 5, 'exclusive_ns': 50, 'inclusive_ns': 60}]");
    cli_expect_part(cli_run("--by-module").err, "inclusive times of modules may be too high");
    cli_expect_part(cli_run("--callers b").err, "--callers leaves out the calls on them");
    cli_expect_part(cli_run("--focus a").err, "--focus cannot be exact");
    cli_expect_part(cli_run("--exclude inner").err, "--exclude cannot be exact");
    cli_expect_no_part(cli_run("--exclude inner").out, "inner");
    cli_expect_column("--focus a", "function", "a (more paths) b");
}

Test(view_coverage, a_summary_and_its_merged_threads_show_as_such)
{
    save_folded_summary(0);
    cli_expect_document("", "{'summary': true, 'sampled': false, 'excerpt': false}");
    cli_expect_rows("--by-thread", "[{'thread': 'main', 'threads': 3, 'tid': null, 'calls': 9}]");
    cli_expect_text(cli_labels("--by-thread"), "main [3 ended threads]\n");
    cli_expect_rows("--info", "[{'summary': true, 'threads': 3}]");
    cli_expect_part(cli_run("--info").out, "holds      a summary");
    cli_expect_error("--from 1ns", "summary");
}

Test(view_coverage, samples_are_estimates_without_calls)
{
    save_folded_summary(TOTALS_SAMPLED);
    cli_expect_document("", "{'sampled': true}");
    cli_expect_rows("--top 1", "[{'calls': null, 'mean_ns': null, 'inclusive_ns': 180}]");
    cli_expect_rows("--by-thread", "[{'calls': null}]");
    cli_expect_part(cli_run("").out, "app: estimated from samples, 180 ns of wall time");
    cli_expect_no_part(cli_run("").out, "calls");
    cli_expect_part(cli_run("--format csv").out, ",kind,sampled\n");
    cli_expect_part(cli_run("--stacks").err, "a summary of samples has no moments");
    cli_expect_part(cli_run("--sort calls").err, "has no calls, and so --sort cannot");
    cli_expect_part(cli_run("--percentiles").err, "has no calls, and so no percentiles");
    struct cli_result exclusions = cli_run("--suggest-exclusions"), slow = cli_run("--slowest a");
    cr_expect(exclusions.status == 2 && slow.status == 2);
    cli_expect_part(exclusions.err, "which a sampled profile lacks");
    cli_expect_part(slow.err, "out.trc is a sampled profile");
}

Test(view_coverage, a_moment_before_the_first_call_has_no_stacks)
{
    struct trace_builder *b = cli_letters();
    builder_spend(b, 100);
    cli_play(b, "a 10 .");
    cli_save(b, "out.trc");
    cli_expect_part(cli_run("--at 50ns").out, "No thread had a stack at that point.");
}

Test(view_coverage, a_flight_recorder_says_where_its_history_begins)
{
    struct trace_builder *b = cli_letters();
    struct excerpt_record excerpt[] = {
        {EXCERPT_OF_RUNNING, BUILDER_START_TICKS + 2000, 0, span_of_text("a>1us")}};
    ADD_RECORDS(b, CHUNK_EXCERPT, excerpt);
    cli_play(b, "2500 a 1500 .");
    cli_save(b, "out.trc");
    cli_expect_document("", "{'excerpt': true}");
    cli_expect_rows("--info", "[{'first_event_ns': 2000, 'snapshot_reason': 'a>1us'}]");
    cli_expect_part(cli_run("").err, "ring");
    cli_expect_part(cli_run("--info").out, "2.00 us after the start; a snapshot: a>1us\n");
    cli_expect_part(cli_run("--info").out, "the process went on after this snapshot\n");
}

Test(view_coverage, dropped_events_are_counted)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a 10");
    builder_gap(b, 1200);
    cli_play(b, "10");
    builder_gap(b, 34);
    cli_save(b, "out.trc");
    cli_expect_document("", "{'complete': false, 'dropped_events': 1234, 'gaps': 2}");
    cli_expect_rows("--info", "[{'dropped_events': 1234, 'gaps': 2}]");
    cli_expect_part(cli_run("--info").out, "TRACE_BACKLOG=drop left out 1,234 in 2 gaps\n");
    cli_expect_part(cli_run("--format csv").out, ",kind,complete\n");
}
