/* The row for running time outside traced functions. */
#include "test/support/cli_harness.h"

CLI_SUITE(view_outside);

#define OUTSIDE "(outside traced functions)"
#define MS UINT64_C(1000000)

static void add_reading(struct trace_builder *b, uint64_t id, uint64_t at_ns, uint64_t ns)
{
    bool is_pool = id == POOL_THREAD_ID;
    struct thread_record record = {
        .id = id, .flags = THREAD_UNTRACED, .name = span_of_text(POOL_THREAD_NAME)};
    record = is_pool ? record : builder_thread(b, (uint32_t)id)->record;
    record.read_ticks = BUILDER_START_TICKS + at_ns;
    record.accounted_ns = ns;
    if (!is_pool)
        builder_thread(b, (uint32_t)id)->record = record;
    builder_record(b, CHUNK_THREADS, &record);
}

/* The main thread runs for `inside_ns` in a call that also waits, and then outside it. */
static struct trace_builder *build_run(uint64_t inside_ns, uint64_t outside_ns)
{
    struct trace_builder *b = builder_create();
    builder_enter(b, builder_function(b, "work"));
    builder_spend(b, inside_ns);
    builder_wait(b, 500 * MS);
    builder_exit(b);
    builder_spend(b, outside_ns);
    builder_mark(b);
    add_reading(b, 1, inside_ns + 500 * MS + outside_ns, inside_ns + outside_ns);
    return b;
}

static bool has_row(uint64_t inside_ns, uint64_t outside_ns)
{
    cli_save(build_run(inside_ns, outside_ns), "out.trc");
    return strstr(cli_run("--format csv").out, OUTSIDE) != NULL;
}

Test(view_outside, it_appears_from_a_millisecond_and_a_hundredth_of_the_running_time)
{
    cr_expect(has_row(MS, MS));
    cr_expect(!has_row(MS, MS - 1));
    cr_expect(has_row(198 * MS, 2 * MS));
    cr_expect(!has_row(199 * MS, 2 * MS));
}

Test(view_outside, every_view_and_export_has_it)
{
    cli_save(build_run(10 * MS, 30 * MS), "out.trc");
    const char *rows = "[{'function': 'work'}, {'function': '" OUTSIDE "', 'kind': 'outside',"
                       " 'calls': 0, 'exclusive_net_ns': 30000000, 'waiting_ns': 0}]";
    cli_expect_rows("--by-function", rows);
    cli_expect_rows("--by-path", rows);
    cli_expect_rows("--by-thread", "[{'inclusive_net_ns': 540000000}]");
    cli_expect_column("--by-module", "module", "app " OUTSIDE);
    cli_expect_part(cli_run("").out, OUTSIDE ": threads ran with no traced call open");
    cli_expect_part(cli_run("--format folded").out, OUTSIDE " 30000000\n");
    cli_expect_part(cli_run("--format callgrind").out, OUTSIDE);
    cli_must("$ANALYZE --format summary -o summary.trc");
    cli_expect_rows("summary.trc --by-function", rows);
    cli_expect_column("--exclude '(outside*'", "function", "work");
}

Test(view_outside, the_cost_of_outermost_calls_is_taken_out_of_it)
{
    struct trace_builder *b = builder_create();
    b->costs.outer = 100 * COST_UNITS_PER_TICK;
    uint32_t task = builder_function(b, "task");
    for (int i = 0; i < 10000; i++) {
        builder_call(b, task, 1000);
        builder_spend(b, 500);
    }
    add_reading(b, 1, 15 * MS, 15 * MS);
    cli_save(b, "out.trc");
    cli_expect_rows("", "[{'exclusive_net_ns': 10000000},"
                        " {'exclusive_ns': 5000000, 'exclusive_net_ns': 4000000}]");
}

Test(view_outside, threads_take_their_parts_of_the_pool_and_the_rest_gets_a_row)
{
    struct trace_builder *b = build_run(10 * MS, 0);
    builder_record(b, CHUNK_THREADS,
                   &(struct thread_record){2, 1002, THREAD_UNTRACED, 20 * MS,
                                           .name = span_of_text("codec"), .pooled_ns = 20 * MS});
    add_reading(b, POOL_THREAD_ID, 510 * MS, 25 * MS);
    cli_save(b, "out.trc");
    cli_expect_rows("--by-thread",
                    "[{'thread': 'main'},"
                    " {'thread': 'codec', 'inclusive_net_ns': 20000000},"
                    " {'thread': '" POOL_THREAD_NAME "', 'inclusive_net_ns': 5000000}]");
    cli_expect_rows("", "[{'function': 'work'}, {'exclusive_net_ns': 25000000}]");
    cli_expect_column("--thread main", "function", "work");
}

/* The calls seem to run for 10 ms, but the thread's clock saw only 6. */
Test(view_outside, it_does_not_take_the_rows_past_the_cpu_time)
{
    struct trace_builder *b = build_run(10 * MS, 0);
    add_reading(b, 1, 511 * MS, 6 * MS);
    add_reading(b, POOL_THREAD_ID, 511 * MS, 25 * MS);
    cli_save(b, "out.trc");
    cli_expect_rows("", "[{'waiting_ns': 504000000}, {'exclusive_net_ns': 25000000}]");
    cli_expect_rows("--by-thread", "[{'waiting_ns': 504000000}, {'waiting_ns': 0}]");
}

Test(view_outside, unseen_waits_go_to_the_paths_that_are_known_to_wait)
{
    struct trace_builder *b = builder_create();
    builder_enter(b, builder_function(b, "compute"));
    builder_spend(b, 100 * MS);
    builder_enter(b, builder_function(b, "receive"));
    builder_spend(b, 10 * MS);
    builder_wait(b, 20 * MS);
    builder_exit(b);
    builder_exit(b);
    add_reading(b, 1, 130 * MS, 106 * MS);
    cli_save(b, "out.trc");
    cli_expect_rows("--by-function", "[{'waiting_ns': 0, 'inclusive_waiting_ns': 24000000},"
                                     " {'function': 'receive', 'waiting_ns': 24000000}]");
}

/* In its second 100 ms the thread runs for 60, and in its third for all 100. The pool gets 40 in
 * each. */
Test(view_outside, a_window_gets_what_a_thread_surely_ran_and_its_share_of_the_pool)
{
    struct trace_builder *b = builder_create();
    uint32_t work = builder_function(b, "work");
    builder_spend(b, 160 * MS);
    builder_call(b, work, 10 * MS);
    builder_spend(b, 130 * MS);
    builder_mark(b);
    add_reading(b, 1, 100 * MS, 0);
    add_reading(b, 1, 200 * MS, 60 * MS);
    add_reading(b, 1, 300 * MS, 160 * MS);
    add_reading(b, POOL_THREAD_ID, 100 * MS, 0);
    add_reading(b, POOL_THREAD_ID, 300 * MS, 80 * MS);
    cli_save(b, "out.trc");
    cli_expect_rows("--from 125ms --to 250ms --by-thread",
                    "[{'thread': 'main', 'inclusive_net_ns': 85000000},"
                    " {'inclusive_net_ns': 50000000}]");
}

/* The readings claim 160 ms of running in 100, all of which lie in a call. */
Test(view_outside, a_window_that_calls_fill_has_none)
{
    struct trace_builder *b = builder_create();
    builder_call(b, builder_function(b, "work"), 300 * MS);
    builder_mark(b);
    add_reading(b, 1, 100 * MS, 0);
    add_reading(b, 1, 200 * MS, 160 * MS);
    cli_save(b, "out.trc");
    cli_expect_column("--from 100ms --to 200ms", "function", "work");
}

Test(view_outside, the_time_of_dropped_calls_is_not_taken_for_it)
{
    struct trace_builder *b = build_run(10 * MS, 30 * MS);
    builder_gap(b, 2);
    cli_save(b, "out.trc");
    cli_expect_column("", "function", "work");
}

Test(view_outside, a_selection_without_calls_has_it)
{
    struct trace_builder *b = build_run(10 * MS, 30 * MS);
    add_reading(b, 1, 510 * MS, 10 * MS);
    add_reading(b, 1, 540 * MS, 40 * MS);
    cli_save(b, "out.trc");
    cli_expect_rows("--from 520ms", "[{'function': '" OUTSIDE "', 'exclusive_net_ns': 20000000}]");
}

Test(view_outside, the_end_of_a_thread_is_no_thread_of_its_own)
{
    struct trace_builder *b = build_run(10 * MS, 0);
    for (uint32_t id = 2; id <= 51; id++) {
        builder_thread(b, id)->record.flags = THREAD_ENDED;
        b->current->record.accounted_ns = 1000;
        builder_call(b, 1, 1000);
    }
    add_reading(b, POOL_THREAD_ID, 510 * MS, 2 * MS);
    cli_save(b, "out.trc");
    cli_expect_rows("", "[{'function': 'work'}, {'exclusive_net_ns': 2000000}]");
    cli_expect_rows("--info", "[{'threads': 51}]");
}

Test(view_outside, a_diff_shows_it_and_only_a_rule_on_time_that_both_sides_have_judges_it)
{
    cli_save(build_run(10 * MS, 0), "without.trc");
    cli_save(build_run(10 * MS, 30 * MS), "with.trc");
    cli_save(build_run(10 * MS, 900 * MS), "more.trc");
    cli_must("$ANALYZE with.trc --format json -o with.json");
    cli_must("$ANALYZE with.trc --by-path --format csv -o with.csv");
    static const char *const pairs[] = {
        "with.trc --diff without.trc", "without.trc --diff with.trc",
        "without.trc --diff with.json", "more.trc --diff without.trc --by-path",
        "without.trc --diff with.csv --by-path"};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        struct cli_result result =
            cli_run(cli_text("%s --fail-if 'calls>+0%%' --fail-if 'mean>+1%%' --fail-if "
                             "'exclusive>+1%%' --fail-if 'inclusive>+1ms'",
                             pairs[i]));
        cr_expect_eq(result.status, 0, "%s: %s", pairs[i], result.err);
        cli_expect_no_part(result.err, OUTSIDE);
        cli_expect_part(result.out, OUTSIDE);
    }
    cr_expect_eq(cli_run("more.trc --diff with.json --fail-if 'calls>+0%'").status, 0);
    cr_expect_eq(cli_run("more.trc --diff with.json --fail-if 'exclusive>+50%'").status, 1);
    cr_expect_eq(cli_run("more.trc --diff without.trc --fail-if '(outside*:exclusive>+5ms'").status,
                 1);
}

Test(view_outside, a_team_thread_does_not_make_a_typical_call_longer)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "b a 100 . a 300 . .");
    builder_thread(b, 2);
    builder_mark(b);
    builder_resume(b, 1, false);
    cli_play(b, "250 .");
    cli_save(b, "out.trc");
    cli_expect_part(cli_run("--slowest a --top 1").out, "300 ns in a, typically 100 ns");
}
