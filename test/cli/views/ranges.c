/* The ranges of net times: in fields, in tables, in rankings, and in diffs and gates. The hooks
 * cost 100 ns, give or take 40, so an upper margin is 40 ns a call. How much further a lower margin
 * reaches is left open. */
#include "core/base/array.h"
#include "test/support/compare_support.h"

CLI_SUITE(ranges);

static struct trace_builder *start(void)
{
    struct trace_builder *b = cli_letters();
    b->process.tiny_ns = 1000;
    b->costs = (struct hook_costs){.inner = 100 * COST_UNITS_PER_TICK,
                                   .uncertainty = 40 * COST_UNITS_PER_TICK};
    return b;
}

static void repeat(struct trace_builder *b, unsigned times, const char *script)
{
    while (times--)
        cli_play(b, script);
}

/* `letters` are entered one inside the other. */
static void count(struct trace_builder *b, unsigned times, const char *letters)
{
    while (times--) {
        for (const char *at = letters; *at; at++)
            builder_enter_untimed(b, (uint32_t)(*at - 'a' + 1));
        for (const char *at = letters; *at; at++)
            builder_exit_untimed(b);
    }
}

static void save(const char *path, const char *script)
{
    struct trace_builder *b = start();
    cli_play(b, script);
    cli_save(b, path);
}

/* The script leaves one function open, which then makes untimed calls of b and returns. */
static void save_counting_b(const char *path, const char *script, unsigned calls)
{
    struct trace_builder *b = start();
    cli_play(b, script);
    count(b, calls, "b");
    cli_play(b, ".");
    cli_save(b, path);
}

static const json_t *row_of(const char *arguments, const char *function)
{
    const json_t *rows = json_object_get(cli_json(arguments), "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(rows, i), "function"));
        if (!function || (name && strcmp(name, function) == 0))
            return json_array_get(rows, i);
    }
    cr_assert_fail("%s has no row for %s", arguments, function);
    return NULL;
}

static json_int_t figure(const json_t *row, const char *field)
{
    cr_assert(json_is_integer(json_object_get(row, field)), "%s is no number", field);
    return json_integer_value(json_object_get(row, field));
}

#define expect_figure(row, field, value)                                                           \
    cr_expect_eq(figure(row, field), value, "%s is %lld", field, figure(row, field))

/* a has 900 ns of its own. b has 60 us in one call, and c 80 us in 2,000. */
static void save_mixed(void)
{
    struct trace_builder *b = start();
    cli_play(b, "a 1000 b 60100 .");
    repeat(b, 2000, "c 140 .");
    cli_play(b, ".");
    cli_save(b, "out.trc");
}

Test(ranges, a_range_follows_the_calls_and_reaches_further_down)
{
    save_mixed();
    const json_t *steady = row_of("", "b"), *dense = row_of("", "c"), *all = row_of("", "a");
    expect_figure(steady, "exclusive_high_ns", 60040);
    cr_expect_lt(figure(steady, "exclusive_low_ns"), 59960);
    cr_expect_gt(figure(steady, "exclusive_low_ns"), 59900);
    expect_figure(dense, "inclusive_low_ns", 0);
    expect_figure(dense, "inclusive_high_ns", 160000);
    expect_figure(all, "inclusive_high_ns", 140900 + 2002 * 40);
    /* No doubt about c can take away from the time of b. */
    expect_figure(all, "inclusive_low_ns", figure(steady, "inclusive_low_ns"));
}

Test(ranges, a_range_lies_between_the_waiting_and_the_time_without_stalls)
{
    struct trace_builder *b = start();
    cli_play(b, "a ~500 110");
    builder_stall(b, 7000);
    cli_play(b, "b 100 . b 100 . b 100 . .");
    cli_save(b, "out.trc");
    expect_figure(row_of("", "a"), "exclusive_low_ns", 500);
    expect_figure(row_of("", "a"), "exclusive_high_ns", 610);
}

Test(ranges, recursion_counts_each_call_once)
{
    save("out.trc", "a 5000 b 5000 a 5000 b 5000 . . . .");
    expect_figure(row_of("", "a"), "inclusive_high_ns", 4 * 4900 + 4 * 40);
    expect_figure(row_of("", "b"), "inclusive_high_ns", 3 * 4900 + 3 * 40);
}

Test(ranges, every_view_has_them_also_from_a_summary)
{
    static const char *const VIEWS[] = {"--by-path",   "--by-thread",     "--by-process",
                                        "--by-module", "--by-file",       "--info",
                                        "--callers a", "--sort inclusive"};
    save_mixed();
    cli_must("$ANALYZE out.trc --format summary -o summary");
    for (size_t i = 0; i < COUNT_OF(VIEWS); i++) {
        const json_t *row = row_of(cli_text("out.trc %s", VIEWS[i]), NULL);
        expect_figure(row, "inclusive_high_ns", 140900 + 2002 * 40);
        cr_expect_leq(figure(row, "inclusive_low_ns"), 60000, "%s", VIEWS[i]);
        const json_t *again = row_of(cli_text("summary %s", VIEWS[i]), NULL);
        static const char *const ENDS[] = {"inclusive_low_ns", "inclusive_high_ns",
                                           "exclusive_low_ns", "exclusive_high_ns"};
        for (size_t end = 0; end < COUNT_OF(ENDS); end++)
            expect_figure(again, ENDS[end], figure(row, ENDS[end]));
    }
    expect_figure(row_of("out.trc --slowest b", "b"), "inclusive_high_ns", 60040);
    cli_expect_document("out.trc --callees c",
                        "{'total_inclusive_low_ns': 0, 'total_exclusive_high_ns': 160000}");
}

Test(ranges, merged_traces_add_them_up)
{
    save("one.trc", "a 5000 .");
    save("two.trc", "a 5000 .");
    expect_figure(row_of("one.trc two.trc", "a"), "exclusive_high_ns", 2 * 4940);
}

Test(ranges, a_summary_without_margins_gets_more_than_its_uncertainty)
{
    struct trace_builder *b = cli_letters();
    struct times times = {.raw_ns = 90000, .net_ns = 80000, .margins.below_ns = 1000};
    builder_record(b, CHUNK_PROCESS_TOTALS, &(struct process_totals_record){.events = 200});
    builder_record(b, CHUNK_THREAD_TOTALS, &(struct thread_totals_record){1, 1, 100, 0, times});
    builder_record(
        b, CHUNK_PATH_TOTALS,
        &(struct path_totals_record){
            .function = 1, .calls = 100, .exclusive = times, .inclusive_margins.below_ns = 1000});
    cli_save(b, "out.trc");
    static const char *const VIEWS[] = {"--by-function", "--by-thread", "--by-process"};
    for (size_t i = 0; i < COUNT_OF(VIEWS); i++) {
        const json_t *row = row_of(VIEWS[i], NULL);
        cr_expect_lt(figure(row, "inclusive_low_ns"), 78000, "%s", VIEWS[i]);
        cr_expect_gt(figure(row, "inclusive_low_ns"), 70000, "%s", VIEWS[i]);
        cr_expect_geq(figure(row, "exclusive_high_ns"), 81000, "%s", VIEWS[i]);
    }
}

Test(ranges, a_table_shows_wide_ranges_and_ranks_them_low)
{
    save_mixed();
    cli_expect_column("", "function", "b c a");
    const char *table = cli_run("--top 2").out;
    cli_expect_part(table, "app: 2,002 calls in 59-221 us net (341 us raw)\n");
    cli_expect_part(table, "  60.0 us  27-100% ###.......    60.0 us      1  60.0 us  b\n"
                           " 0-160 us    0-73% .......      0-160 us  2,000  0-80 ns  c\n");
    cli_expect_part(table, "1-9 the untraced time lies in this range");
    cli_expect_part(cli_run("--info").out, "59-221 us net");
    cli_expect_part(cli_run("--format markdown").out, "| 0-160 us ");
    cli_expect_column("--raw", "function", "c b a");
}

Test(ranges, a_wide_range_stays_above_what_is_surely_smaller)
{
    struct trace_builder *b = start();
    repeat(b, 1000, "a 250 .");
    cli_play(b, "b 50100 . c 200100 .");
    cli_save(b, "out.trc");
    cli_expect_rows("", "[{'function': 'c', 'uncertain': false}, {'function': 'a', 'uncertain': "
                        "true}, {'function': 'b', 'uncertain': false}]");
}

Test(ranges, narrow_ranges_leave_a_table_plain)
{
    save("out.trc", "a 3100 b 1100 . .");
    cli_expect_text(cli_run("").out,
                    "app: 2 calls in 4.00 us net (4.20 us raw)\n"
                    "\n"
                    "exclusive  share             inclusive  calls     mean  function\n"
                    "  3.00 us  75.0% ########      4.00 us      1  4.00 us  a\n"
                    "  1.00 us  25.0% ###           1.00 us      1  1.00 us  b\n");
}

/* a has 1 ms, b a timed call of 500 ns, and c is only called by the untimed calls of b. */
static void save_untimed(const char *path, unsigned calls, uint64_t tiny_ns)
{
    struct trace_builder *b = cli_letters();
    b->process.tiny_ns = tiny_ns;
    cli_play(b, "a 1000000 b 500 .");
    count(b, calls, "bc");
    cli_play(b, ". d 3000 .");
    cli_save(b, path);
}

Test(ranges, untimed_calls_take_at_most_the_tiny_time_each)
{
    save_untimed("out.trc", 100, 2000);
    cli_expect_rows(
        "", "[{'function': 'a', 'exclusive_low_ns': 800000, 'exclusive_high_ns': 1000000,"
            "  'inclusive_low_ns': 1000500, 'holds_untimed_callees': true, 'uncertain': false},"
            " {'function': 'd', 'exclusive_low_ns': 3000, 'holds_untimed_callees': false},"
            " {'function': 'b', 'mostly_untimed': true, 'exclusive_net_ns': 500,"
            "  'exclusive_low_ns': 0, 'inclusive_low_ns': 500, 'inclusive_high_ns': 200500},"
            " {'function': 'c', 'exclusive_net_ns': 0, 'exclusive_high_ns': 200000}]");
    cli_expect_part(cli_run("").out,
                    "  1.00 ms'  99.7% ##########    1.00 ms      1   1.00 ms  a\n");
    cli_expect_part(cli_run("").out,
                    " 0-201 us       -              0-201 us    101*        -  b\n");
}

Test(ranges, untimed_calls_take_at_most_the_time_of_their_timed_caller)
{
    save_untimed("many.trc", 5000, 1000);
    save_untimed("unknown.trc", 100, 0);
    cli_must("$ANALYZE many.trc --format summary -o summary");
    static const char *const FILES[] = {"many.trc", "unknown.trc", "summary", "many.trc --by-path"};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        expect_figure(row_of(FILES[i], "a"), "exclusive_low_ns", 0);
        expect_figure(row_of(FILES[i], "b"), "inclusive_high_ns", 1000500);
        expect_figure(row_of(FILES[i], "c"), "inclusive_high_ns", 1000500);
    }
    cli_expect_rows("many.trc --by-module",
                    "[{'exclusive_low_ns': 1003500, 'exclusive_high_ns': 1003500}]");
    cli_expect_rows("many.trc --exclude 'b;c'",
                    "[{'exclusive_low_ns': 1000500}, {'function': 'd'}]");
}

Test(ranges, the_waiting_of_a_caller_is_no_running_time_of_untimed_calls)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a 20000 ~50000");
    count(b, 100, "b");
    cli_play(b, ".");
    cli_save(b, "out.trc");
    expect_figure(row_of("--running", "a"), "exclusive_low_ns", 50000);
    expect_figure(row_of("--running", "b"), "exclusive_high_ns", 70000);
    cli_expect_part(cli_run("").out, " 0-70 us ");
    cli_expect_part(cli_run("--running").out, " 0-20 us ");
}

static void save_dense(const char *path, unsigned net_ns)
{
    struct trace_builder *b = start();
    repeat(b, 1000, cli_text("a %u .", 100 + net_ns));
    cli_save(b, path);
}

Test(ranges, a_change_counts_only_if_the_ranges_are_apart)
{
    save_dense("base.trc", 30);
    save_dense("near.trc", 105);
    save_dense("far.trc", 200);
    cli_must("$ANALYZE base.trc -o base.json && $ANALYZE base.trc -o base.csv");
    static const char *const BASES[] = {"base.trc", "base.json", "base.csv"};
    for (size_t i = 0; i < COUNT_OF(BASES); i++) {
        cli_expect_rows(cli_text("near.trc --diff %s", BASES[i]),
                        "[{'exclusive_verdict': 'noise', 'base_inclusive_low_ns': 0, "
                        "'base_inclusive_high_ns': 70000, 'exclusive_high_ns': 145000}]");
        expect_gate(cli_text("near.trc --diff %s --fail-if 'a:inclusive>+10%%'", BASES[i]), 0,
                    "within the range of its net time");
        expect_gate(cli_text("far.trc --diff %s --fail-if 'a:inclusive>+10%%'", BASES[i]), 1,
                    "breached by a");
    }
    cli_expect_rows("base.trc --diff near.trc", "[{'exclusive_verdict': 'noise'}]");
    cli_expect_rows("base.trc --diff far.trc", "[{'exclusive_verdict': 'changed'}]");
    cli_expect_part(cli_run("far.trc --diff base.trc").out, "0-70 us");
}

Test(ranges, a_baseline_without_ranges_has_its_uncertainty)
{
    save_dense("out.trc", 200);
    write_text("sure.csv", "function,inclusive_net_ns,inclusive_uncertainty_ns\na,30000,10000\n");
    write_text("unsure.csv",
               "function,inclusive_net_ns,inclusive_uncertainty_ns\na,30000,150000\n");
    cli_expect_rows("--diff sure.csv",
                    "[{'inclusive_verdict': 'changed', 'base_inclusive_low_ns': null}]");
    cli_expect_rows("--diff unsure.csv", "[{'inclusive_verdict': 'noise'}]");
}

Test(ranges, an_absolute_limit_is_breached_only_by_the_whole_range)
{
    save_dense("out.trc", 200);
    expect_gate("--fail-if 'a:inclusive>100us'", 1, "breached by a");
    expect_gate("--fail-if 'a:inclusive>190us'", 0, "within the range of its net time");
    expect_gate("--fail-if 'a:inclusive>250us'", 0, NULL);
}

Test(ranges, a_gate_judges_an_untimed_function_where_its_range_tells)
{
    save_untimed("base.trc", 100, 1000);
    expect_gate("base.trc --fail-if 'b:inclusive>200us'", 0, NULL);
    expect_gate("base.trc --fail-if 'b:inclusive>50us'", 2, "cannot tell");
    save_script("slow.trc", "a 1000000 b 300000 . .");
    save_script("same.trc", "a 1000000 b 50000 . .");
    expect_gate("slow.trc --diff base.trc --fail-if 'b:inclusive>+50%'", 1, "breached by b");
    expect_gate("same.trc --diff base.trc --fail-if 'b:inclusive>+50%'", 2, "cannot tell");
}

Test(ranges, time_that_moves_from_an_untimed_callee_is_no_change_of_its_caller)
{
    save_untimed("untimed.trc", 5000, 1000);
    save_script("timed.trc", "a 400000 b 600500 . .");
    cli_expect_text(json_string_value(json_object_get(row_of("untimed.trc --diff timed.trc", "a"),
                                                      "exclusive_verdict")),
                    "noise");

    struct trace_builder *b = cli_letters();
    cli_play(b, "a 400000 b 500 .");
    count(b, 5000, "bc");
    cli_play(b, ".");
    cli_save(b, "faster.trc");
    expect_gate("untimed.trc --diff faster.trc --fail-if 'a:exclusive>+50%'", 1, "breached by a");
}

Test(ranges, a_change_of_an_untimed_function_is_given_as_its_least)
{
    save_counting_b("base.trc", "a 100100", 10);
    save("out.trc", "a 100100 b 50100 . .");
    const char *table = cli_run("--diff base.trc").out;
    cli_expect_part(table, " >+39.9 us  >+399% ");
    cli_expect_part(cli_run("base.trc --diff out.trc").out, " <-39.9 us  <-80.0% ");
    expect_gate("--diff base.trc --fail-if 'b:inclusive>+50%'", 1,
                "inclusive 0-10 us -> 50.0 us (>+39.9 us, >+399%)");
}

Test(ranges, time_that_moves_to_a_caller_is_no_change_of_its_raw_time)
{
    struct trace_builder *b = start();
    cli_play(b, "a 10100");
    repeat(b, 100, "b 600 .");
    cli_play(b, ".");
    cli_save(b, "base.trc");
    save_counting_b("out.trc", "a 40100", 100);
    expect_gate("--diff base.trc --raw --fail-if 'a:exclusive>+50%'", 0, "became untimed");
}

/* One call of b was timed, and shows that its 100 others may have all of a's time. */
Test(ranges, untimed_calls_may_be_as_slow_as_the_timed_ones_of_their_path)
{
    save_counting_b("out.trc", "a 9000100 b 200100 .", 100);
    expect_figure(row_of("", "a"), "exclusive_low_ns", 0);
    cr_expect_geq(figure(row_of("", "b"), "inclusive_high_ns"), 9200000);
}

Test(ranges, a_slow_first_call_says_nothing_of_many_later_ones)
{
    save_counting_b("out.trc", "a 9000100 b 30100 .", 100);
    cr_expect_lt(figure(row_of("", "b"), "inclusive_high_ns"), 140000);
}

Test(ranges, an_exclusive_range_ends_within_the_inclusive_one)
{
    struct trace_builder *b = start();
    cli_play(b, "a 100100 d 1100");
    repeat(b, 10, "d 1100 .");
    cli_play(b, ".");
    count(b, 1, "bcbcbcbc");
    count(b, 10, "e");
    cli_play(b, ".");
    cli_save(b, "out.trc");
    expect_figure(row_of("", "d"), "exclusive_high_ns", 11000 + 11 * 40);
    expect_figure(row_of("", "d"), "inclusive_high_ns", 11000 + 11 * 40);
    expect_figure(row_of("", "b"), "exclusive_high_ns", 4000);
    expect_figure(row_of("", "b"), "inclusive_high_ns", 4000);
}

Test(ranges, calls_that_overlap_may_take_no_time)
{
    struct trace_builder *b = start();
    uint32_t get =
        builder_function_record(b, (struct function_record){.module = 1,
                                                            .offset = 0x5000,
                                                            .flags = FUNCTION_OVERLAPS,
                                                            .symbol = span_of_text("get")});
    cli_play(b, "a 100 b 3000100 . c 100");
    builder_call(b, get, 5000100);
    cli_play(b, ". .");
    cli_save(b, "out.trc");
    cr_assert_eq(cli_run("-o merged.trc").status, 0);
    for (const char *const *trace = (const char *[]){"out.trc", "merged.trc", NULL}; *trace;
         trace++) {
        expect_figure(row_of(*trace, "get"), "exclusive_low_ns", 0);
        expect_figure(row_of(*trace, "c"), "inclusive_low_ns", 0);
        cr_expect_float_eq((double)figure(row_of(*trace, "a"), "inclusive_low_ns"), 3000000, 1000);
        const char *table = cli_run(*trace).out;
        cli_expect_part(table, "calls in 2.9-8.1 ms net");
        cli_expect_part(table, "overlap short calls, as those in get; try trace-ctl sample.\n");
    }
    expect_gate("out.trc --fail-if 'c:inclusive>1ms'", 0, "within the range");
}

/* The tracer has three quarters of the running time of a, which is preempted for 4 ms. */
Test(ranges, a_slowed_program_waits_longer)
{
    for (uint32_t threads = 1; threads <= 2; threads++) {
        struct trace_builder *b = start();
        builder_thread(b, 1);
        cli_play(b, "a");
        builder_stall(b, 3000000);
        builder_wait_as(b, 4000000, WAIT_PREEMPTED);
        cli_play(b, "1000000 .");
        builder_thread(b, threads);
        cli_play(b, "b");
        builder_wait_as(b, 6000000, WAIT_BLOCKED);
        builder_wait_as(b, 2000000, WAIT_PREEMPTED);
        cli_play(b, "1000000 . c ~400000 100 .");
        const char *trace = threads == 1 ? "one.trc" : "two.trc";
        cli_save(b, trace);
        const struct {
            const char *function;
            double alone_ns, beside_ns;
        } lows[] = {{"a", 2e6, 1e6}, {"b", 9e6, 6e6}, {"c", 4e5, 0}};
        for (size_t i = 0; i < COUNT_OF(lows); i++)
            cr_expect_float_eq((double)figure(row_of(trace, lows[i].function), "inclusive_low_ns"),
                               threads == 1 ? lows[i].alone_ns : lows[i].beside_ns, 2000,
                               "%s in %s", lows[i].function, trace);
    }
    cli_expect_part(cli_run("two.trc --running").out, " 1.00 ms");
}
