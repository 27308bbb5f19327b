/* Which events count: --from, --to, --at, --thread, --label and --by-label. */
#include <time.h>

#include "core/base/array.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/report/selection/moment.h"

CLI_SUITE(view_windows);

Test(view_windows, moments_are_read_in_every_documented_form)
{
    static const struct {
        const char *text;
        struct profile_moment moment;
    } CASES[] = {
        {"0", {MOMENT_SINCE_START, 0}},
        {"1.5 s", {MOMENT_SINCE_START, 1500000000}},
        {"-200ms", {MOMENT_BEFORE_END, 200000000}},
        {"2023-11-14T22:13:20Z", {MOMENT_SINCE_1970, 1700000000000000000}},
        {"2023-11-14T23:13:20.000000007+01:00", {MOMENT_SINCE_1970, 1700000000000000007}},
        {"2023-11-14 18:43:20.250000 -0330", {MOMENT_SINCE_1970, 1700000000250000000}},
        {"2023-11-15T00:13+02", {MOMENT_SINCE_1970, 1699999980000000000}},
        {"2023-11-15 07:13:20,5", {MOMENT_SINCE_1970, 1700000000500000000}},
    };
    setenv("TZ", "YST-9", 1);
    tzset();
    struct profile_moment moment;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect(moment_parse(CASES[i].text, &moment) && moment.kind == CASES[i].moment.kind &&
                      moment.ns == CASES[i].moment.ns,
                  "%s", CASES[i].text);
    static const char *const BAD[] = {
        "",
        "-",
        "5",
        "--1s",
        "14:30",
        "2023-11-14",
        "2023-02-30T10:00",
        "2023-00-10T10:00",
        "2023-11-14T24:00",
        "2023-11-14T10:00:00.",
        "2023-11-14T10:00+1",
        "2023-11-14T10:00Zx",
        "1960-01-01T00:00Z",
        "9999-01-01T00:00Z",
    };
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        cr_expect(!moment_parse(BAD[i], &moment), "%s", BAD[i]);
}

Test(view_windows, calls_at_the_edges_are_clipped)
{
    cli_save_script("a b 100 . c 100 . d 800 . .");
    const char *rows = "[{'function': 'a', 'calls': 0, 'inclusive_ns': 180},"
                       " {'function': 'c', 'calls': 1, 'inclusive_ns': 100},"
                       " {'function': 'd', 'calls': 1, 'inclusive_ns': 50},"
                       " {'function': 'b', 'calls': 0, 'inclusive_ns': 30}]";
    cli_expect_rows("--by-path --from 70ns --to 250ns", rows);
    cli_expect_rows("--by-path --from -930ns --to=-750ns", rows);
    cli_expect_rows("--by-path --from '2023-11-14 22:13:20.00000007' --to 250ns", rows);
}

Test(view_windows, wrong_windows)
{
    cli_expect_error("--from 5", "--from takes a time since the start (1.5s), before the end");
    cli_expect_error("--from 2s --to 1s", "the window is empty");
    cli_expect_error("--from -1s --to -2s", "the window is empty");
    cli_expect_error("--at 1s --to 2s", "--at and --to both end the window");
    cli_expect_error("--at 1s --by-path", "--at goes with --stacks");
}

Test(view_windows, stacks_at_a_moment)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a b 100 . c 900 . .");
    builder_thread(b, 2);
    cli_play(b, "a b 500 . 500 .");
    cli_save(b, "out.trc");
    cli_expect_rows("--stacks --at 0", "[{'threads': 2, 'stack': ['a', 'b']}]");
    cli_expect_rows("--at 100ns --thread 1001", "[{'stack': ['a', 'c']}]");
    cli_expect_rows("--at -100ns --thread 1002", "[{'stack': ['a']}]");
    cli_expect_text(cli_run("--at 999ns").err, "");
    cli_expect_part(cli_run("--at 1s").err, "--at lies after the end");
    cli_expect_part(cli_run("--at 2024-01-01T00:00").err, "--at lies after the end");
}

Test(view_windows, threads_go_by_id_or_name)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a 30 .");
    builder_thread(b, 2)->record.name = span_of_text("a worker with a rather long name 1");
    cli_play(b, "b 20 .");
    builder_thread(b, 3)->record.name = span_of_text("a worker with a rather long name 2");
    cli_play(b, "c 10 .");
    cli_save(b, "out.trc");
    cli_expect_column("--thread '*worker*'", "function", "b c");
    cli_expect_column("--thread main --thread 1003", "function", "a c");
    cli_expect_text(cli_labels("--by-thread --thread 1002"),
                    "a worker with a rather long name 1 [1002]\n");
    cli_expect_error("--thread nobody", "nobody");
}

static void save_requests(void)
{
    struct trace_builder *b = cli_letters();
    uint32_t buy = builder_labels(b, (const char *[]){"type", "buy", NULL});
    uint32_t big_buy = builder_labels(b, (const char *[]){"size", "big", "type", "buy", NULL});
    uint32_t sell = builder_labels(b, (const char *[]){"type", "sell", NULL});
    cli_play(b, "a 5");
    builder_use_labels(b, buy);
    cli_play(b, "b c 10 . . b c 20 . . d 1 .");
    builder_use_labels(b, big_buy);
    cli_play(b, "b c 90 . .");
    builder_use_labels(b, sell);
    cli_play(b, "b 40 .");
    builder_use_labels(b, 0);
    cli_play(b, "2 .");
    cli_save(b, "out.trc");
}

Test(view_windows, by_label_has_a_row_for_each_value_and_one_for_none)
{
    save_requests();
    cli_expect_text(cli_run("--by-label type").out,
                    "app: 9 calls in 168 ns net (168 ns raw)\n"
                    "\n"
                    "  time  share             calls  outermost  label\n"
                    "121 ns  72.0% #######         7          4  type=buy\n"
                    " 40 ns  23.8% ##              1          1  type=sell\n"
                    "  7 ns   4.2%                 1          1  (no type)\n");
    cli_expect_rows("--by-label size", "[{'label': 'size', 'value': 'big', 'inclusive_ns': 90},"
                                       " {'value': null, 'inclusive_ns': 78}]");
    cli_expect_error("--by-label typ", "--by-label 'typ' is no key in the trace; the keys are");
    cli_save(cli_sample(), "out.trc");
    cli_expect_error("--by-label type", "there are no labels");
}

Test(view_windows, by_label_gives_the_latency_of_the_focused_function)
{
    save_requests();
    cli_expect_rows("--by-label type --focus b --percentiles",
                    "[{'value': 'buy', 'outermost_calls': 3, 'min_ns': 10, 'p50_ns': 20,"
                    "  'max_ns': 90, 'calls_without_duration': 0},"
                    " {'value': 'sell', 'p50_ns': 40}]");
}

Test(view_windows, a_label_selects_work)
{
    save_requests();
    cli_expect_rows("--label type=buy --include b", "[{'calls': 3, 'inclusive_ns': 120}]");
    cli_expect_rows("--label 'type=*' --label size= --include b",
                    "[{'calls': 3, 'inclusive_ns': 70}]");
    cli_expect_error("--label type=hold", "type=hold");
}

Test(view_windows, a_trace_that_ends_at_its_start_does_not_hide_the_others)
{
    save_requests();
    cli_must("mkdir all && head -c 30 out.trc > all/cut.trc && mv out.trc all");
    cli_expect_document("all --from 1ns", "{'complete': false}");
    cli_expect_part(cli_run("all --from 1ns").out, "calls in 167 ns net");
}
