/* --calls: the calls one by one. */
#include <string.h>

#include "test/support/cli_harness.h"

CLI_SUITE(view_calls);

enum { A = 1, B, C };

/* The table without its columns of numbers. */
static const char *tree(const char *arguments)
{
    return cli_shell(cli_text("$ANALYZE --calls %s | tail -n +3 | cut -c 35-", arguments)).out;
}

Test(view_calls, a_tree_in_the_order_of_entry)
{
    cli_save_script("a 10 b 1234 . c 5 ~20000 . 7 .");
    cli_expect_text(cli_run("--calls").out,
                    "         start  duration  thread  call\n"
                    "                                  -- thread main [1001]\n"
                    "  0.000000000s   21.3 us    1001  a\n"
                    "  0.000000010s   1.23 us    1001    b\n"
                    "  0.000001244s   20.0 us    1001    c  (waited 20.0 us)\n");
    cli_expect_rows("--calls",
                    "[{'function': 'a', 'depth': 1, 'start_ns': 0, 'inclusive_ns': 21256,"
                    "  'exclusive_ns': 17, 'thread': 'main', 'tid': 1001, 'arguments': null},"
                    " {'function': 'b', 'depth': 2, 'start_ns': 10, 'inclusive_ns': 1234},"
                    " {'function': 'c', 'start_ns': 1244, 'waiting_ns': 20000, 'cut': false}]");
}

Test(view_calls, repeated_siblings_fold_only_in_the_table)
{
    cli_save_script("a b c 1 . c 1 . . b c 1 . . b d 1 . . e 10 . e 10 . e 90000 . .");
    cli_expect_text(tree(""), "a\n  b  x2\n    c  x3\n  b\n    d\n  e  x3  (longest 90.0 us)\n");
    cli_expect_column("--calls", "function", "a b c c b c b d e e e");
}

Test(view_calls, every_selection_applies)
{
    cli_save_script("a 10 b 10 c 100 . 10 . d 5 c 5 . . 10 .");
    cli_expect_text(tree("--depth 2"), "a\n  b\n  d\n");
    cli_expect_text(tree("--min-time 100ns"), "a\n  b\n    c\n");
    cli_expect_text(tree("--focus d"), "d\n  c\n");
    cli_expect_text(tree("--exclude 'b;d'"), "a\n  c  x2\n");
    cli_expect_rows("--calls --include 'a;c'", "[{'exclusive_ns': 45}, {'depth': 2}, {}]");
    cli_expect_text(tree("--from 132ns --to 137ns"), "a  (began earlier)  (goes on)\n"
                                                     "  d  (began earlier)  (goes on)\n"
                                                     "    c  (goes on)\n");
    cli_expect_part(cli_run("--calls --top 2").out, "More calls follow");
    cli_expect_column("--calls --top 2", "function", "a b");
}

Test(view_calls, threads_are_merged_by_time_and_labels_select)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a 10 b 20 . 10");
    builder_use_labels(b, builder_labels(b, (const char *const[]){"k", "v", NULL}));
    cli_play(b, "c 5 . .");
    builder_flush(b);
    builder_thread(b, 2);
    cli_play(b, "15 d 100 .");
    cli_save(b, "out.trc");
    cli_expect_column("--calls", "function", "a b d c");
    cli_expect_column("--calls --thread 1002", "function", "d");
    cli_expect_column("--calls --label k=v", "function", "c");
    cli_expect_part(tree(""), "[1002]\nd\n-- thread main [1001]\n  c\n");
}

Test(view_calls, stalls_exceptions_fibers_and_untimed_calls_show)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a 1");
    builder_enter_untimed(b, B);
    builder_exit_untimed(b);
    builder_enter(b, C);
    builder_stall(b, 50000);
    builder_values(b, VALUES_UNWINDING, 0, (const uint64_t[]){1}, 1);
    builder_exit(b);
    builder_values(b, VALUES_UNWINDING, 0, (const uint64_t[]){0}, 1);
    cli_play(b, "1 .");
    builder_switch(b, 7);
    cli_play(b, "1 d 1 .");
    cli_save(b, "out.trc");
    cli_expect_part(tree(""), "a\n  b\n  c  (stalled by the tracer 50.0 us)  (unwound)\n"
                              "  -- exception\n-- thread main [1001], fiber 7\nd\n");
    cli_expect_rows("--calls", "[{'unwound': false}, {'untimed': true, 'inclusive_ns': null},"
                               " {'unwound': true, 'stall_ns': 50000}, {'fiber': 7}]");
}

/* The second call's events are stored as repeats. */
Test(view_calls, the_cost_of_value_events_is_taken_out)
{
    struct trace_builder *b = cli_letters();
    b->process.records = RECORDS_VALUES | RECORDS_ALLOCATIONS;
    encoder_take_value_costs(b->encoder,
                             &(struct live_header){.values_cost = 30 * COST_UNITS_PER_TICK,
                                                   .watch_cost = 100 * COST_UNITS_PER_TICK});
    builder_enter(b, A);
    for (uint64_t i = 0; i < 2; i++) {
        builder_spend(b, 500);
        builder_values(b, VALUES_ARGUMENTS, B, (const uint64_t[]){0, i}, 2);
        builder_enter(b, B);
        builder_values(b, VALUES_ALLOCATION, 0, (const uint64_t[]){i, 16 + 16 * i, 5 + i}, 3);
        builder_spend(b, 1000);
        builder_exit(b);
        builder_values(b, VALUES_RESULT, B, &i, 1);
    }
    builder_exit(b);
    cli_save(b, "out.trc");
    cli_must("$ANALYZE -o summary.trc");
    const char *rows = "[{'function': 'b', 'exclusive_ns': 2000, 'exclusive_net_ns': 1800,"
                       "  'exclusive_low_ns': 1500, 'exclusive_high_ns': 1900},"
                       " {'function': 'a', 'exclusive_net_ns': 940, 'inclusive_net_ns': 2740,"
                       "  'exclusive_low_ns': 850, 'exclusive_high_ns': 970}]";
    cli_expect_rows("out.trc", rows);
    cli_expect_rows("summary.trc", rows);
    cli_expect_rows("out.trc --allocations", "[{'function': 'b', 'allocated_bytes': 11}]");
}

Test(view_calls, a_long_trace_streams)
{
    enum { CALLS = 1200000 };
    struct trace_builder *b = cli_letters();
    builder_enter(b, A);
    for (uint32_t i = 0; i < CALLS; i++)
        builder_call(b, i % 2 ? B : C, 10);
    builder_exit(b);
    cli_save(b, "out.trc");
    struct cli_result start = cli_shell("$ANALYZE --calls | head -n 4");
    cli_expect_part(start.out, "       ...    1001  a\n");
    cli_expect_text(start.err, "");
    cli_expect_text(cli_shell("$ANALYZE --calls | tail -n +1200004").out,
                    "  0.012000000s   12.0 ms    1001  -- end of a\n");
    cli_expect_rows("--calls --top 1",
                    "[{'inclusive_ns': 12000000, 'cut': false, 'unwound': null}]");
}

Test(view_calls, slowest_prints_the_command_for_its_call)
{
    cli_save_script("a 5 b 10 c 1 . . 5 b 99 d 1 . . 5 b 1 . .");
    const char *shown =
        cli_shell(
            "$($ANALYZE --slowest b --top 1 | sed -n \"s|^  calls   trace-analyze|$ANALYZE|p\")"
            " | tail -n +3 | cut -c 35-")
            .out;
    cli_expect_text(shown, "a  (began earlier)  (goes on)\n  b\n    d\n");
}

Test(view_calls, a_summary_is_refused)
{
    cli_save_script("a 1 .");
    cli_must("$ANALYZE -o summary.trc");
    cli_expect_error("summary.trc --calls", "no single calls for --calls");
}
