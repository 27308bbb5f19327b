/* --diff: its rows and their order, matching across builds, repeated runs, and its formats. */
#include "test/support/compare_support.h"

CLI_SUITE(diff);

#define DIFF "new.trc --diff base.trc"

static void save_sides(void)
{
    save_script("base.trc", "a 100 b 200 . c 300 . d 50 . f 10 . .");
    save_script("new.trc", "a 100 b 200 . b 700 . e 400 d 40 . . f 10 . .");
}

Test(diff, largest_change_comes_first)
{
    save_sides();
    cli_expect_rows(
        DIFF, "[{'function': 'b', 'status': 'changed', 'base_calls': 1, 'calls': 2,"
              "  'base_exclusive_ns': 200, 'exclusive_net_ns': 900, 'exclusive_change_ns': 700,"
              "  'exclusive_noise_ns': null, 'mean_ns': 450},"
              " {'function': 'e', 'status': 'appeared', 'base_calls': 0, 'base_mean_ns': null},"
              " {'function': 'c', 'status': 'vanished', 'calls': 0, 'calls_change': -1.0},"
              " {'function': 'd', 'status': 'changed', 'calls_verdict': 'same'},"
              " {'function': 'a', 'status': 'same', 'inclusive_verdict': 'changed'},"
              " {'function': 'f', 'status': 'same'}]");
    cli_expect_column(DIFF " --sort inclusive --top 2", "function", "a b");
    cli_expect_column(DIFF " --sort name", "function", "a b c d e f");
    cli_expect_column(DIFF " --min-time 350ns", "function", "b e a");
}

Test(diff, table)
{
    save_sides();
    cli_expect_text(cli_run(DIFF).out,
                    "Against base.trc\n"
                    "calls 5 -> 6 (+20.0%), net time 660 ns -> 1.45 us (+120%)\n"
                    "\n"
                    "  base  exclusive   change       %  calls  change  status    function\n"
                    "200 ns     900 ns  +700 ns   +350%      2      +1  changed   b\n"
                    "     -     400 ns  +400 ns              1      +1  appeared  e\n"
                    "300 ns          -  -300 ns   -100%      0      -1  vanished  c\n"
                    " 50 ns      40 ns   -10 ns  -20.0%      1          changed   d\n"
                    "\n"
                    "2 functions changed, 1 appeared, 1 vanished, 2 the same. Directories of "
                    "repeated runs would tell noise from changes of time.\n");
}

Test(diff, by_path_keeps_what_vanished_in_its_place)
{
    save_sides();
    cli_expect_rows(DIFF " --by-path",
                    "[{'id': 1, 'parent': null, 'function': 'a', 'inclusive_change_ns': 790},"
                    " {'parent': 1, 'function': 'b'},"
                    " {'id': 3, 'parent': 1, 'function': 'e', 'status': 'appeared'},"
                    " {'parent': 3, 'function': 'd', 'status': 'appeared'},"
                    " {'parent': 1, 'function': 'c', 'status': 'vanished'},"
                    " {'parent': 1, 'function': 'd', 'status': 'vanished'},"
                    " {'parent': 1, 'function': 'f', 'status': 'same'}]");
    cli_expect_column(DIFF " --by-path --top 3", "function", "a b e");
}

Test(diff, equal_names_stay_apart)
{
    SAVE_CALLED("base.trc", {"step", 1, .unit = "a.c"}, {"step", 2, .unit = "b.c"},
                {"_Z3puti", .calls = 3}, {"_Z3putc", .calls = 4},
                {"init", 5, .module = "/lib/libx.so.1"}, {"init", 6, .module = "/lib/liby-1.2.so"});
    SAVE_CALLED("new.trc", {"init", 5, .module = "/opt/liby-1.3.so"}, {"_Z3putc", .calls = 3},
                {"step", 1, .unit = "b.c"}, {"init", 6, .module = "/opt/libx.so.2"},
                {"_Z3puti", .calls = 4}, {"step", 2, .unit = "a.c"});
    const char *errors = cli_run(DIFF " --fail-if 'calls>+0'").err;
    cli_expect_text(errors,
                    "trace-analyze: rule 'calls>+0' is breached by init [libx.so.2]: calls 5 -> 6 "
                    "(+1, +20.0%)\n"
                    "trace-analyze: rule 'calls>+0' is breached by put(int): calls 3 -> 4 (+1, "
                    "+33.3%)\n"
                    "trace-analyze: rule 'calls>+0' is breached by step [a.c]: calls 1 -> 2 (+1, "
                    "+100%)\n");
}

Test(diff, builds_may_rename_and_clone)
{
    SAVE_CALLED("base.trc", {"scan", .calls = 5}, {"_Z4loadi", .calls = 2},
                {"init", 1, .module = "/bin/old"}, {"init", 2, .module = "/lib/libx.so"},
                {"step", 3, .unit = "old.c"}, {"step", 4, .unit = "b.c"});
    SAVE_CALLED("new.trc", {"scan.isra.0", .calls = 2}, {"scan.constprop.1", .calls = 3},
                {"_Z4loadl.lto_priv.0", .calls = 2}, {"init", 1, .module = "/bin/new"},
                {"init", 2, .module = "/lib/libx.so"}, {"step", 3, .unit = "new.c"},
                {"step", 4, .unit = "b.c"});
    cli_expect_column(DIFF, "status", "same same same same same same");
    expect_gate("new.trc --fail-if 'scan:p99>99ns'", 1, "scan: p99 100 ns");
}

Test(diff, zone_is_not_the_function_of_its_name)
{
    SAVE_CALLED("base.trc", {"parse", .calls = 1}, {"parse", 2, .flags = FUNCTION_ZONE});
    SAVE_CALLED("new.trc", {"parse", .calls = 2}, {"parse", 1, .flags = FUNCTION_ZONE});
    cli_must("$ANALYZE base.trc -o base.csv");
    cli_expect_column("new.trc --diff base.csv", "status", "changed changed");
}

Test(diff, new_overload_appears)
{
    SAVE_CALLED("base.trc", {"_Z3puti", .calls = 3});
    SAVE_CALLED("new.trc", {"_Z3puti", .calls = 3}, {"_Z3putc", .calls = 1});
    cli_expect_rows(DIFF, "[{'signature': 'put(char)', 'status': 'appeared'},"
                          " {'signature': 'put(int)', 'status': 'same'}]");
}

Test(diff, repeated_runs_tell_noise_from_change)
{
    SAVE_RUNS("base", "a 10000000 . b 8000000 .", "a 10100000 . b 13000000 .",
              "a 9900000 . b 10000000 .", "a 10000000 . b 12000000 .", "a 10050000 . b 7000000 .");
    SAVE_RUNS("new", "a 12000000 . b 13000000 .", "a 12100000 . b 9000000 .",
              "a 11900000 . b 15000000 .");
    cli_expect_document("new --diff base", "{'base_runs': 5, 'runs': 3, 'passed': null}");
    cli_expect_rows("new --diff base",
                    "[{'function': 'a', 'status': 'changed', 'base_calls': 1, 'calls': 1,"
                    "  'exclusive_change_ns': 2000000},"
                    " {'function': 'b', 'status': 'noise', 'exclusive_change_ns': 3000000}]");
    cli_expect_part(cli_run("new --diff base").out, "~+3.00 ms");
}

static void save_process(const char *path, const char *program, uint64_t run, uint64_t pid)
{
    struct trace_builder *builder = cli_letters();
    builder->process.program = span_of_text(program);
    builder->process.run_id = run;
    builder->process.pid = pid;
    builder->process.parent_pid = pid - 1;
    cli_play(builder, "a 100 .");
    cli_save(builder, path);
}

Test(diff, children_and_other_programs_are_no_repetitions)
{
    cli_must("mkdir runs");
    save_script("base.trc", "a 100 .");
    for (uint64_t run = 1; run <= 2; run++) {
        save_process(cli_text("runs/parent%d.trc", (int)run), "/bin/app", 100 + run, 10);
        save_process(cli_text("runs/child%d.trc", (int)run), "/bin/helper", 100 + run, 11);
        save_process(cli_text("runs/other%d.trc", (int)run), "/bin/other", 200 + run, 10);
    }
    cli_expect_document("runs --diff base.trc", "{'runs': 2}");
    cli_expect_rows("runs --diff base.trc", "[{'base_calls': 1, 'calls': 3}]");
    cli_must("rm runs/other2.trc");
    cli_expect_rows("runs --diff base.trc", "[{'calls': 5}]");
}

Test(diff, percentiles)
{
    save_script("base.trc", "a 10 . a 20 . a 30 .");
    save_script("new.trc", "a 10 . a 20 . a 90 .");
    cli_expect_rows(DIFF " --percentiles", "[{'p50_verdict': 'same', 'base_max_ns': 30,"
                                           "  'max_ns': 90, 'p99_change_ns': 60}]");
}

Test(diff, refuses_other_views_and_exports)
{
    save_sides();
    cli_expect_error(DIFF " --by-thread", "not --by-thread");
    cli_expect_error(DIFF " --format folded", "cannot show a diff");
    cli_expect_error("new.trc --diff missing.trc", "missing.trc: cannot read the baseline");
    cli_expect_error(DIFF " --format json -o base.trc", "would replace it");
}

Test(diff, markdown)
{
    save_sides();
    cli_expect_text(cli_run(DIFF " --format markdown --top 1 --fail-if 'b:calls>+0%'").out,
                    "### The performance gate failed\n\n"
                    "Rules: `b:calls>+0%`\n\n"
                    "- `b:calls>+0%` is breached by `b`: calls 1 -> 2 (+1, +100%)\n\n"
                    "Against `base.trc`. calls 5 -> 6 (+20.0%), net time 660 ns -> 1.45 us (+120%)"
                    "\n\n"
                    "| base | exclusive | change | % | calls | change | status | function |\n"
                    "| ---: | ---: | ---: | ---: | ---: | ---: | :--- | :--- |\n"
                    "| 200 ns | 900 ns | +700 ns | +350% | 2 | +1 | changed | `b` |\n\n"
                    "Showing 1 of 4 functions; --top N or --top all shows more.\n\n"
                    "2 functions changed, 1 appeared, 1 vanished, 2 the same. Directories of "
                    "repeated runs would tell noise from changes of time.\n\n");
}

Test(diff, markdown_keeps_names_in_code)
{
    SAVE_CALLED("out.trc", {"a|b`<img>\\|\n```", .calls = 1});
    const char *cell = "| ```` a\\|b`<img>\\x5c\\|\\x0a``` ```` |\n";
    cli_expect_part(cli_run("--format markdown").out, cell);
    cli_expect_part(cli_run("--format markdown --by-path --fail-if 'calls>5'").out, cell);
    cli_expect_part(cli_run("--format markdown --by-thread").out, "```text\napp: 1 call");
}
