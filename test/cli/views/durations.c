/* What single calls took: --percentiles and --slowest. */
#include <math.h>

#include "core/base/array.h"
#include "test/support/cli_harness.h"

CLI_SUITE(view_durations);

static const json_t *row_at(const char *arguments, size_t index)
{
    return json_array_get(json_object_get(cli_json(arguments), "rows"), index);
}

Test(view_durations, percentiles_are_within_a_hundredth_over_all_paths)
{
    struct trace_builder *b = cli_letters();
    for (int i = 1; i <= 2000; i++)
        cli_play(b, cli_text("%c c %d . .", 'a' + i % 2, 1000 * (i * 7 % 2000 + 1)));
    cli_save(b, "out.trc");
    static const struct {
        const char *field;
        double ns, error;
    } CASES[] = {{"min_ns", 1e3, 0},       {"p50_ns", 1e6, 0.01},      {"p90_ns", 1.8e6, 0.01},
                 {"p99_ns", 1.98e6, 0.01}, {"p999_ns", 1.998e6, 0.01}, {"max_ns", 2e6, 0}};
    const json_t *row = row_at("--percentiles", 0);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        double ns = json_number_value(json_object_get(row, CASES[i].field));
        cr_expect(fabs(ns / CASES[i].ns - 1) <= CASES[i].error, "%s: %f", CASES[i].field, ns);
    }
    cr_expect(!json_object_get(row_at("", 0), "p50_ns"));
}

Test(view_durations, percentiles_by_path_and_by_caller_and_as_a_sort_key)
{
    cli_save_script("a c 10 . c 20 . c 30 . . b c 100 . . d 70 . d 70 . d 70 .");
    cli_expect_rows("--by-path --percentiles --focus 'a;b'",
                    "[{'function': 'b'}, {'min_ns': 100, 'max_ns': 100},"
                    " {'function': 'a'}, {'min_ns': 10, 'p50_ns': 20, 'max_ns': 30}]");
    cli_expect_rows("--callers c --percentiles",
                    "[{'function': 'b', 'p50_ns': 100}, {'function': 'a', 'p50_ns': 20}]");
    cli_expect_column("--sort p50", "function", "b d a c");
    cli_expect_column("--sort max", "function", "b c d a");
    cli_expect_column("--sort p999", "function", "b c d a");
    cli_expect_text(
        cli_run("--percentiles --include c").out,
        "app: 4 calls in 160 ns net (160 ns raw)\n"
        "\n"
        "exclusive   share  calls    min    p50     p90     p99   p99.9     max  function\n"
        "   160 ns  100.0%      4  10 ns  20 ns  100 ns  100 ns  100 ns  100 ns  c\n"
        "\n"
        "Percentiles are raw inclusive times of single calls.\n");
    cli_expect_part(cli_run("--percentiles --format csv").out,
                    ",min_ns,p50_ns,p90_ns,p99_ns,p999_ns,max_ns,calls_without_duration\n");
    cli_expect_part(cli_run("--percentiles --by-module").err, "no effect on --by-module");
}

Test(view_durations, calls_without_a_duration_are_pointed_out)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a 100 b 10 .");
    for (uint32_t function = 2; function <= 3; function++) {
        builder_enter_untimed(b, function);
        builder_exit_untimed(b);
    }
    cli_play(b, ".");
    cli_save(b, "out.trc");
    cli_expect_rows("--percentiles", "[{'function': 'a', 'calls_without_duration': 0},"
                                     " {'calls': 2, 'max_ns': 10, 'calls_without_duration': 1},"
                                     " {'calls': 1, 'p50_ns': null, 'calls_without_duration': 1}]");
    cli_expect_part(cli_run("--percentiles").out, "10 ns?");
    cli_expect_part(cli_run("--percentiles").out, "? some calls have no duration");
    cli_expect_part(cli_run("--slowest b").err, "TRACE_TINY left some calls of 'b' untimed");
}

/* The 7,000 ns before each call of b are its caller's, though no stamp shows where they end. */
Test(view_durations, slowest_lists_an_untimed_call_that_is_slow_in_timed_callees)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a");
    for (int i = 0; i < 5; i++) {
        builder_spend(b, 7000);
        builder_enter_untimed(b, 2);
        cli_play(b, i == 3 ? "c 100 . 30 d 5000 ." : "c 100 .");
        builder_exit_untimed(b);
    }
    cli_play(b, ".");
    cli_save(b, "out.trc");
    cli_expect_rows("--slowest b --top 2", "[{'duration_ns': 5130}, {'duration_ns': 100}]");
    cli_expect_part(cli_run("--slowest b").out, "5.13 us in b, typically 100 ns");
    cli_expect_part(cli_run("--slowest b").out, " d <-");
}

Test(view_durations, an_untimed_call_that_is_slow_in_timed_callees_has_a_duration)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a");
    for (int i = 0; i < 5; i++) {
        builder_spend(b, 7000);
        builder_enter_untimed(b, 2);
        cli_play(b, i == 3 ? "c 100 . 30 c 900000 ." : "c 100 .");
        builder_exit_untimed(b);
    }
    cli_play(b, ".");
    cli_save(b, "out.trc");
    cli_expect_rows("--by-function --percentiles --sort calls",
                    "[{'function': 'c'}, {'function': 'b', 'min_ns': 900130, 'max_ns': 900130, "
                    "'calls_without_duration': 4}, {'function': 'a'}]");
}

/* The third call of b has run for 5 ns when the events stop. */
static struct trace_builder *unfinished_request(void)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a b 100 . b 120 . b 5 c .");
    builder_flush(b);
    return b;
}

Test(view_durations, a_call_that_has_not_returned_has_no_duration)
{
    static const char rows[] =
        "[{'function': 'a', 'min_ns': null, 'max_ns': null, 'calls_without_duration': 1},"
        " {'calls': 3, 'min_ns': 100, 'max_ns': 120, 'calls_without_duration': 1}]";
    cli_save(unfinished_request(), "exited.trc");
    struct trace_builder *b = unfinished_request();
    builder_write_file("cut.trc", buffer_span(&b->writer.out));
    builder_destroy(b);
    cli_save_script("a b 100 . b 120 . b 500 . .");
    cli_must("$ANALYZE exited.trc -o summary.trc");
    static const char *const inputs[] = {"exited.trc", "cut.trc", "summary.trc", "--to 225ns"};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        cli_expect_rows(cli_text("%s --percentiles --sort name --top 2", inputs[i]), rows);
    cli_expect_rows("exited.trc --slowest b", "[{'cut': false}, {'cut': false}, {'cut': true}]");
}

/* Calls of b take 1,100 ns, but for one that calls d more often, and waits in it. */
static void save_one_slow_request(void)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a b 20 c 1000 . e d 80 . . . b 20 c 1000 . e d 80 . . .");
    builder_use_labels(b, builder_labels(b, (const char *[]){"type", "buy", NULL}));
    cli_play(b, "b 20 c 1000 . e d 80 . d 80 ~5000 . . .");
    builder_use_labels(b, 0);
    cli_play(b, "b 20 c 1000 . e d 80 . . . .");
    cli_save(b, "out.trc");
}

Test(view_durations, slowest_shows_what_sets_a_call_apart)
{
    save_one_slow_request();
    cli_expect_text(
        cli_run("--slowest b --top 1").out,
        "The slowest calls of b, in raw time\n"
        "\n"
        "1. 6.18 us in b, typically 1.10 us\n"
        "  from    2023-11-14T22:13:20.000002200+00:00\n"
        "  to      2023-11-14T22:13:20.000008380+00:00\n"
        "  thread  main [1001]\n"
        "  labels  type=buy\n"
        "  stack   a > b\n"
        "  calls   trace-analyze out.trc --calls --thread 1001"
        " --from 2023-11-14T22:13:20.000002200+00:00 --to 2023-11-14T22:13:20.000008381+00:00\n"
        "  inclusive  typical  exclusive  waiting   calls  typical  its extra time\n"
        "    6.18 us  1.10 us      20 ns  5.00 us       1        1  b\n"
        "    5.16 us    80 ns       0 ns  5.00 us       1        1   e\n"
        "    5.16 us    80 ns    5.16 us  5.00 us       2        1    d <-\n"
        "\n"
        "Showing 1 of 4 calls; --top N or --top all shows more.\n"
        "typical: the mean of the function's other calls   <- where most of that time "
        "was spent\n");
    cli_expect_rows("--slowest b --top 2",
                    "[{'duration_ns': 6180, 'start_ns': 2200, 'end_ns': 8380, 'cut': false,"
                    "  'start_wall_ns': 1700000000000002200, 'thread': 'main', 'tid': 1001,"
                    "  'labels': ['type=buy'], 'stack': ['a', 'b'], 'cause': 'd',"
                    "  'typical_inclusive_ns': 1100},"
                    " {'duration_ns': 1100, 'start_ns': 0, 'labels': [], 'cause': 'c'}]");
    const json_t *inside = json_object_get(row_at("--slowest b", 0), "inside");
    cr_assert(json_array_size(inside) == 3);
    cr_expect(json_integer_value(json_object_get(json_array_get(inside, 2), "parent")) == 2);
    cr_expect(json_real_value(json_object_get(json_array_get(inside, 2), "typical_calls")) == 1);
}

Test(view_durations, the_times_of_a_slow_call_select_just_that_call)
{
    save_one_slow_request();
    setenv("TZ", "XST3:30", 1);
    const json_t *call = row_at("--slowest b", 0);
    const char *start = json_string_value(json_object_get(call, "start"));
    cli_expect_text(start, "2023-11-14T18:43:20.000002200-03:30");
    setenv("TZ", "YST-9", 1);
    cli_expect_rows(cli_text("--focus b --by-path --depth 1 --from %s --to %s", start,
                             json_string_value(json_object_get(call, "end"))),
                    "[{'calls': 1, 'inclusive_ns': 6180}]");
    cli_expect_rows(cli_text("--stacks --at %s", start), "[{'stack': ['a', 'b']}]");
}

Test(view_durations, a_call_that_the_tracer_held_up_is_not_blamed_on_the_program)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a b 100 . . a b 100");
    builder_stall(b, 9000);
    cli_play(b, ". .");
    cli_save(b, "out.trc");
    const char *table = cli_run("--slowest a").out;
    cli_expect_part(table, "1. 9.10 us in a, typically 100 ns; the tracer took 9.00 us of it\n");
    cli_expect_part(table, " b <- tracer\n");
    cli_expect_part(table, "TRACE_BACKLOG=drop");
}

Test(view_durations, slowest_follows_the_selection)
{
    save_one_slow_request();
    cli_expect_rows("--slowest b --min-time 2us", "[{'duration_ns': 6180}]");
    cli_expect_rows("--slowest b --label type=buy",
                    "[{'duration_ns': 6180, 'typical_inclusive_ns': null, 'cause': 'd'}]");
    cli_expect_rows("--slowest b --exclude d --top 1", "[{'cause': 'e'}]");
    cli_expect_rows("--slowest b --from 4us --to 7us", "[{'duration_ns': 3000, 'cut': true}]");
    cli_expect_part(cli_run("--slowest b --from 4us --to 7us").out, "1. at least 3.00 us in b");
}

Test(view_durations, slowest_keeps_the_worst_of_many_calls_on_all_threads)
{
    struct trace_builder *b = cli_letters();
    for (int i = 0; i < 3000; i++) {
        builder_thread(b, 1 + (uint32_t)i % 3);
        cli_play(b, cli_text("a %d .", i * 1237 % 3000));
        if (i % 500 == 0)
            builder_flush(b);
    }
    cli_save(b, "out.trc");
    const json_t *rows = json_object_get(cli_json("--slowest a"), "rows");
    cr_assert(json_array_size(rows) == 10);
    for (size_t i = 0; i < 10; i++)
        cr_expect(json_integer_value(json_object_get(json_array_get(rows, i), "duration_ns")) ==
                  2999 - (json_int_t)i);
    cli_expect_document("--slowest a", "{'omitted_rows': 2990}");
    cli_expect_part(cli_run("--slowest a").out, "Showing 5 of 3,000 calls");
    cli_expect_rows("--slowest a --top 1 - < out.trc", "[{'duration_ns': 2999}]");
}

Test(view_durations, deep_recursion_gives_a_bounded_tree_that_says_so)
{
    struct trace_builder *b = cli_letters();
    b->ring_slots = 1 << 16; /* each lap of the ring repeats the whole stack */
    for (int i = 0; i < 20000; i++)
        cli_play(b, "a 1");
    for (int i = 0; i < 20000; i++)
        cli_play(b, ".");
    cli_save(b, "out.trc");
    cli_expect_rows("--slowest a --top 2",
                    "[{'duration_ns': 20000, 'depth': 1, 'inside_cut': true},"
                    " {'duration_ns': 19999, 'depth': 2}]");
    cli_expect_part(cli_run("--slowest a --top 1").out, "More stands out");
    cli_expect_part(cli_run("--slowest a --top 1").out, "(97 frames)\n");
    cli_expect_no_part(cli_run("--slowest a --top 1 --full-names").out, "frames)");
}

Test(view_durations, a_summary_has_percentiles_but_no_single_calls)
{
    save_one_slow_request();
    cli_must("$ANALYZE -o sum.trc");
    cli_expect_rows("sum.trc --include b --percentiles", "[{'min_ns': 1100, 'max_ns': 6180}]");
    cli_expect_error("sum.trc --slowest b", "sum.trc is a summary, which has no single calls");
    cli_save_script("b 10 .");
    cli_expect_part(cli_run("sum.trc out.trc --slowest b").err,
                    "sum.trc: --slowest cannot see the calls that have only totals");
}
