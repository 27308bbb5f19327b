/* trace-ctl.exe on running Windows processes. */
#include "test/scenarios/harness/ctl_support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define CTL_EXE "LC_ALL=C.UTF-8 " WINE " " WINDOWS_STAGE "/bin/trace-ctl.exe"
#define ANALYZE_EXE "LC_ALL=C.UTF-8 " WINE " " WINDOWS_STAGE "/bin/trace-analyze.exe"
#define WINDOWS_SERVER "windows/server.c"

SCENARIO_SUITE(tools_ctl);

static struct process start(const char *environment, const char *arguments)
{
    return server_start(
        text("LC_ALL=C.UTF-8 %s %s %s", environment, wine_target.command, arguments));
}

static int pid_of_server(void)
{
    return (int)strtol(file_read("pid"), NULL, 10);
}

Test(tools_ctl, stacks_through_each_hook_and_from_a_pdb)
{
    const struct variant *variants[] = {wine_build, wine_penter_build, wine_pdb_build};
    const char *ways[] = {"TRACE_MODE=events", "TRACE_MODE=ring", "TRACE_PAUSED=1"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        scratch_enter(variants[i]->name);
        build_as(variants[i], WINDOWS_SERVER, "");
        struct process server = start(ways[i], "3");
        json_t *stacks = json_of(CTL_EXE " stacks %d", pid_of_server());
        expect_threads(stacks, "worker;wait_for_work", 3, "wörker");
        expect_threads(stacks, "", 1, "plain");
        expect(member_integer(stack_row(stacks, "main;serve"), "threads") == 1 &&
                   json_array_size(member(stacks, "rows")) == 3 &&
                   member_integer(stacks, "pid") == pid_of_server(),
               "%s", json_text(stacks));
        server_finish(server);
    }
}

Test(tools_ctl, stacks_of_a_thousand_threads)
{
    build_as(wine_build, WINDOWS_SERVER, "");
    struct process server = start("", "1000");
    expect_threads(json_of(CTL_EXE " stacks %d", pid_of_server()), "worker;wait_for_work", 1000,
                   "wörker");
    server_finish(server);
}

Test(tools_ctl, running_threads)
{
    build_as(wine_build, WINDOWS_SERVER, "");
    struct process server = start("TRACE_PAUSED=1", "2 spinner");
    await_success(CTL_EXE " stacks %d | grep -m1 thread: | grep -q 'spinner.*(running)'",
                  pid_of_server());
    run_ok(CTL_EXE " sample %d --for 200ms --rate 100 -o samples.trc", pid_of_server());
    json_t *samples = report("samples.trc");
    expect(report_total(samples, "compute", "exclusive_ns") > 0 &&
               report_total(samples, "wait_for_work", "waiting_ns") > 0,
           "%s", json_text(samples));
    server_finish(server);
}

Test(tools_ctl, list_and_a_trace_with_an_awkward_name)
{
    build_as(wine_build, WINDOWS_SERVER, "");
    run_ok("mkdir 'ä 日本'");
    struct process server = start("TRACE_OUT='ä 日本/a b.trc' TRACE_MODE=ring", "2");
    json_t *rows = member(json_of(CTL_EXE " list"), "rows"), *ours = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (member_integer(json_array_get(rows, i), "pid") == pid_of_server())
            ours = json_array_get(rows, i);
    require(ours, "%s", json_text(rows));
    expect(member_integer(ours, "threads") == 4 &&
               strcmp(member_string(ours, "mode"), "ring") == 0 &&
               text_has(member_string(ours, "trace"), "/ä 日本/a b.trc") &&
               text_has(member_string(ours, "command"), "program.exe"),
           "%s", json_text(ours));
    json_t *stacks = json_of(CTL_EXE " stacks 'ä 日本\\a b.trc'");
    expect(member_integer(stacks, "pid") == pid_of_server(), "%s", json_text(stacks));
    server_finish(server);
}

Test(tools_ctl, start_stop_and_snapshot)
{
    build_as(wine_build, WINDOWS_SERVER, "");
    struct process server = start("TRACE_PAUSED=1", "1");
    int pid = pid_of_server();
    server_step(&server, 5);
    run_ok(CTL_EXE " start %d", pid);
    server_step(&server, 70);
    run_ok(CTL_EXE " stop %d", pid);
    server_step(&server, 900);
    run_ok("mkdir ü && " CTL_EXE " snapshot %d -o 'ü\\now.trc'", pid);
    run_ok(CTL_EXE " snapshot %d -o - > piped.trc", pid);
    expect(report_total(report("ü/now.trc"), "step", "calls") == 70 &&
               report_total(report("piped.trc"), "step", "calls") == 70,
           "a snapshot lacks calls");
    expect(file_count("*snapshot*") == 0, "a snapshot was left beside the trace");
    expect_refusal(run(CTL_EXE " snapshot %d -o OUT.TRC", pid), "being written");

    json_t *unfinished = json_of(ANALYZE_EXE " out.trc");
    expect(report_total(unfinished, "step", "calls") == 70 &&
               text_has(report_warnings(unfinished), "still"),
           "%s", json_text(unfinished));
    server_finish(server);
}

Test(tools_ctl, top_until_ctrl_c)
{
    build_as(wine_build, WINDOWS_SERVER, "");
    const char *ways[] = {"TRACE_MODE=events", "TRACE_MODE=summary"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct process server = start(ways[i], "1");
        struct process top = server_start(text(CTL_EXE " top %d --interval 50ms", pid_of_server()));
        kill(top.pid, SIGINT);
        struct outcome outcome = process_finish(top);
        expect(outcome.status == 0 && text_has(outcome.out, "wait_for_work"),
               "%s: status %d:\n%s%s", ways[i], outcome.status, outcome.out, outcome.err);
        server_finish(server);
    }
}

Test(tools_ctl, refusals)
{
    expect_refusal(run(CTL_EXE " stacks 99999996"), "does not exist, or has ended");
    struct program program = program_load(WINDOWS_SERVER, "");
    build_untraced(&program, wine_build);
    struct process server = start("", "0");
    expect_refusal(run(CTL_EXE " stop %d", pid_of_server()), "(program.exe) has no trace runtime");
    server_finish(server);

    build_traced(&program, wine_build);
    server = start("TRACE_MODE=off", "0");
    expect_refusal(run(CTL_EXE " stop %d", pid_of_server()), "TRACE_MODE=off");
    server_finish(server);

    server = start("", "0");
    run_ok("mv out.trc moved.trc");
    expect_refusal(run(CTL_EXE " stacks %d", pid_of_server()), "no longer at");
    stack_row(json_of(CTL_EXE " stacks moved.trc"), "main;serve");
    server_finish(server);
    expect_refusal(run(CTL_EXE " stacks moved.trc"), "has ended");
}
