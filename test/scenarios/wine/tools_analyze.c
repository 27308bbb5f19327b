/* trace-analyze.exe, held against the bytes that the Linux tool gives. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

#define ANALYZE_EXE "env " WINE " " WINDOWS_STAGE "/bin/trace-analyze.exe"
#define SAMPLES TEST_SOURCE_DIR "/test/samples"

SCENARIO_SUITE(tools_analyze);

/* `%s` in each command stands for the tool. */
static void expect_alike(const char *on_linux, const char *on_windows, int status)
{
    const char *commands[] = {on_linux, on_windows}, *tools[] = {ANALYZE, ANALYZE_EXE};
    struct outcome outcomes[2];
    for (size_t i = 0; i < 2; i++) {
        const char *tool = strstr(commands[i], "%s");
        outcomes[i] = run("export LC_ALL=C.UTF-8 TZ=UTC; { %.*s%s%s; } > %zu.out",
                          (int)(tool - commands[i]), commands[i], tools[i], tool + 2, i);
    }
    struct outcome difference = run("diff 0.out 1.out | head -20");
    expect(outcomes[0].status == status && outcomes[1].status == status && !difference.out[0] &&
               strcmp(outcomes[0].err, outcomes[1].err) == 0 &&
               (status == 2 || file_read("0.out")[0]),
           "%s: status %d and %d\n%s\nLinux: %s\nWindows: %s", on_windows, outcomes[0].status,
           outcomes[1].status, difference.out, outcomes[0].err, outcomes[1].err);
}

static void expect_same(const char *arguments)
{
    const char *command = text("%%s %s", arguments);
    expect_alike(command, command, 0);
}

static void copy_samples(void)
{
    run_ok("cp " SAMPLES "/*.trc* .");
}

Test(tools_analyze, every_view)
{
    static const char *const VIEWS[] = {
        "--percentiles",       "--by-path",         "--by-thread --thread '[a-c]?*'",
        "--by-process",        "--by-module",       "--by-file",
        "--by-label round",    "--callers square",  "--callees main",
        "--slowest square",    "--stacks --at 1ms", "--info",
        "--suggest-exclusions"};
    copy_samples();
    for (size_t i = 0; i < COUNT_OF(VIEWS); i++)
        expect_same(text("version2-threads.trc version2.trc %s --format %s", VIEWS[i],
                         i % 2 ? "table" : "json"));
}

Test(tools_analyze, every_format)
{
    static const char *const FORMATS[] = {"csv",       "markdown", "markdown --info", "html",
                                          "folded",    "perfetto", "speedscope",      "pprof",
                                          "callgrind", "summary"};
    copy_samples();
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        expect_same(text("version2.trc --format %s", FORMATS[i]));
}

Test(tools_analyze, every_sample)
{
    copy_samples();
    expect_same(". --info");
    expect_same("version2-killed.trc version2-ring.trc version2-summary.trc --by-path");
    expect_same("version2-combined.trc --format json");
}

Test(tools_analyze, fresh_traces_of_both_systems)
{
    build("ctl/server.c", "");
    run_ok("echo 300000 | TRACE_OUT=linux.trc ./program workers");
    build_as(wine_build, "windows/server.c", "");
    run_ok("echo 300000 | TRACE_OUT=windows.trc %s 3", wine_target.command);
    run_ok("rm program program.exe");
    expect_same("linux.trc --by-path --percentiles --format csv");
    expect_same("windows.trc --by-path --percentiles --format csv");
    expect(report_total(report("windows.trc"), "step", "calls") == 300000, "calls are missing");
}

Test(tools_analyze, comparisons)
{
    copy_samples();
    run_ok(ANALYZE " version2-threads.trc --format csv | iconv -t UTF-16 > wide.csv");
    expect_same("version2.trc --diff wide.csv");
    expect_same(
        "version2.trc --diff version2-threads.trc --diff version2-killed.trc --format json");
    const char *gate = "%s version2.trc --diff version2-threads.trc --fail-if 'calls>1'";
    expect_alike(gate, gate, 1);
}

Test(tools_analyze, pipes)
{
    copy_samples();
    const char *commands[] = {"cat version2.trc | %s - --slowest square", "%s - < version2.trc",
                              "cat version2-threads.trc | %s version2.trc --diff -"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_alike(commands[i], commands[i], 0);
}

Test(tools_analyze, paths_and_wildcards)
{
    copy_samples();
    run_ok("mkdir 'ä 日本' && cp version2-threads.trc 'ä 日本/[é] 1.trc' && cp version2.trc 'ä "
           "日本/2.trc'");
    expect_alike("%s ä*/*.trc --info", "%s 'ä*\\*.TRC' --info", 0);
    expect_alike("%s 'ä 日本/[é] 1.trc' --info", "%s 'ä 日本\\[é] ?.trc' --info", 0);
    expect_alike("%s 'ä 日本/' --info", "%s 'ä 日本\\' --info", 0);
    expect_alike("%s version2.trc --include 's*'", "%s \"Z:$PWD\\version2.trc\" --include 's*'", 0);
    expect_alike("%s 'no*.trc'", "%s 'no*.trc'", 2);
    expect_alike("%s version2-threads.trc -o version2.trc",
                 "%s version2-threads.trc -o version2.trc", 2);

    const char *deep = text("%0200d/%0200d", 1, 2);
    run_ok("mkdir -p %s && echo old > %s/ü.json", deep, deep);
    expect_alike("%s version2.trc --format json",
                 text("%%s version2.trc -o %s/ü.json && cat %s/*", deep, deep), 0);
}
