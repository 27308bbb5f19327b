/* Blocked and preempted time, and --slowest by running time. */
#include "core/base/array.h"
#include "test/support/cli_harness.h"

CLI_SUITE(view_waits);

static void wait_in(struct trace_builder *b, const char *entry, enum wait_kind kind, uint64_t ns)
{
    cli_play(b, entry);
    builder_wait_as(b, ns, kind);
    cli_play(b, ".");
}

/* b only blocks, c is only preempted, and d does both. */
static void save_both_kinds(void)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a 100");
    wait_in(b, "b 100", WAIT_BLOCKED, 9000000);
    wait_in(b, "c 100", WAIT_PREEMPTED, 4000000);
    wait_in(b, "d 100", WAIT_BLOCKED, 1000000);
    wait_in(b, "d 100", WAIT_PREEMPTED, 2000000);
    cli_play(b, ".");
    cli_save(b, "out.trc");
}

Test(view_waits, the_parts_are_in_each_view_and_survive_a_summary)
{
    save_both_kinds();
    cli_must("$ANALYZE out.trc --format summary -o summary");
    for (int i = 0; i < 2; i++) {
        const char *file = i ? "summary" : "out.trc";
        cli_expect_rows(file, "[{'function': 'b', 'blocked_ns': 9000000, 'preempted_ns': 0},"
                              " {'function': 'c', 'blocked_ns': 0, 'preempted_ns': 4000000},"
                              " {'function': 'd', 'blocked_ns': 1000000, 'preempted_ns': 2000000},"
                              " {'function': 'a', 'blocked_ns': 0, 'preempted_ns': 0}]");
        static const char *const VIEWS[] = {"--by-thread", "--by-process", "--by-module", "--info",
                                            "--by-file"};
        for (size_t k = 0; k < COUNT_OF(VIEWS); k++)
            cli_expect_rows(
                cli_text("%s %s", file, VIEWS[k]),
                "[{'waiting_ns': 16000000, 'blocked_ns': 10000000, 'preempted_ns': 6000000}]");
    }
}

Test(view_waits, tables_show_preemption_where_it_matters)
{
    save_both_kinds();
    const char *table = cli_run("").out;
    cli_expect_part(table, "waiting  preempted  calls");
    cli_expect_part(table, "3.00 ms    2.00 ms      2");
    cli_expect_part(cli_run("--format markdown").out, "| waiting | preempted |");
    cli_expect_part(cli_run("--info").out,
                    "16.0 ms of it waiting (10.0 ms blocked, 6.00 ms preempted)");
    table = cli_run("--focus b").out;
    cli_expect_part(table, "waiting");
    cli_expect_no_part(table, "preempted");
}

Test(view_waits, a_row_with_a_wait_of_unknown_kind_has_no_parts)
{
    struct trace_builder *b = cli_letters();
    wait_in(b, "a 100", WAIT_PREEMPTED, 8000000);
    wait_in(b, "b 100", WAIT_PREEMPTED, 4000000);
    wait_in(b, "b 100", WAIT_UNKNOWN, 400);
    cli_save(b, "out.trc");
    cli_expect_rows("", "[{'blocked_ns': 0, 'preempted_ns': 8000000},"
                        " {'waiting_ns': 4000400, 'blocked_ns': null, 'preempted_ns': null}]");
    cli_expect_part(cli_run("").out, "4.00 ms          -      2");
}

Test(view_waits, released_traces_have_no_parts)
{
    static const char *const NAMES[] = {"", "-summary", "-ring", "-combined", "-killed"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        cli_expect_rows(cli_text(TEST_SOURCE_DIR "/test/samples/version2%s.trc --top 1", NAMES[i]),
                        "[{'function': 'main', 'blocked_ns': null, 'preempted_ns': null}]");
}

Test(view_waits, slowest_can_go_by_running_time)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a b 100 .");
    wait_in(b, "c 100", WAIT_PREEMPTED, 9000);
    cli_play(b, ". a b 100");
    builder_stall(b, 8000);
    cli_play(b, ". c 200 . . a b 1000 .");
    wait_in(b, "c 100", WAIT_BLOCKED, 6000);
    cli_play(b, ".");
    cli_save(b, "out.trc");
    cli_expect_rows("--slowest a", "[{'duration_ns': 9200, 'running_ns': 200, 'cause': 'c'},"
                                   " {'duration_ns': 8300, 'running_ns': 300},"
                                   " {'duration_ns': 7100, 'running_ns': 1100}]");
    cli_expect_part(cli_run("--slowest a").out, "; it was preempted for 9.00 us\n");
    cli_expect_rows("--slowest a --running --top 2",
                    "[{'running_ns': 1100, 'cause': 'b'}, {'running_ns': 300, 'cause': 'c'}]");
    cli_expect_rows("--slowest a --running --min-time 1us", "[{'running_ns': 1100}]");
    cli_expect_part(cli_run("--slowest a --running").out, "; it ran for 1.10 us");
    cli_expect_text(cli_run("--slowest a --running").err, "");
}
