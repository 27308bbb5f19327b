/* What the trace of an attached process holds. */
#include "test/scenarios/harness/attaching.h"

#include <stdlib.h>

SCENARIO_SUITE(attach_traces);

enum {
    WORKERS_STEP = -1,
    ADD_WORKER = -2,
    CALL_PLUGIN = -3,
    UNLOAD_PLUGIN = -4,
    RESUME_FIBER = -5
};

static void expect_open_stacks(const json_t *stacks, int crowd)
{
    const char *deep = "deep";
    for (int i = 0; i < 500; i++)
        deep = text("%s;descend", deep);
    expect_threads(stacks, text("%s;await_end;read", deep), 1, "program");
    expect_threads(stacks, "connection;await_request;sem_wait", crowd, "program");
    expect_threads(stacks, "signalled;raise;handler;await_end;read", 1, "program");
    expect_threads(stacks, "in_epoll;epoll_wait", 1, "program");
    expect_threads(stacks, "spinner;spin", 1, "program");
}

Test(attach_traces, threads_show_the_calls_that_were_open)
{
    build_plain("waiting.c", "");
    struct process server = server_start("./program 600");
    attach(server.pid, "");
    expect_open_stacks(json_of(CTL " stacks %d", server.pid), 600);
    server_step(&server, 5);
    server_step(&server, -1);
    detach(server.pid);
    server_finish(server);
    expect_open_stacks(report("out.trc --stacks"), 599);
    expect_path_calls("out.trc", "main;serve;step", 5);
    expect_path_calls("out.trc", "connection;step", 1);
    expect_path_calls("out.trc", "connection;await_request", 0);
    json_t *totals = report("out.trc --top all"),
           *row = report_row(totals, "function", "epoll_wait");
    require(row, "the open library call has no row");
    expect(member_integer(row, "blocked_ns") > member_integer(row, "inclusive_ns") / 2, "%s",
           json_text(row));
    expect(member_boolean(totals, "complete") && !report_warnings(totals)[0], "%s",
           report_warnings(totals));
}

Test(attach_traces, fibers_and_libraries_that_come_and_go)
{
    build_plain("family.c", "-DPLUGIN -shared -fPIC -o plugin.so");
    build_plain("family.c", "");
    struct process server = server_start("./program");
    attach(server.pid, "--module 'plugin*' --mode summary");
    const long commands[] = {CALL_PLUGIN, UNLOAD_PLUGIN, CALL_PLUGIN, RESUME_FIBER, RESUME_FIBER};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        server_step(&server, commands[i]);
    detach(server.pid);
    expect_path_calls("out.trc", "main;serve;obey;in_plugin;getppid", 2);
    expect_path_calls("out.trc", "on_fiber;step", 2);
    unsigned long long digest = code_digest(server.pid);

    attach(server.pid, "--module plugin.so -o second.trc");
    server_step(&server, CALL_PLUGIN);
    server_step(&server, UNLOAD_PLUGIN);
    detach(server.pid);
    expect_path_calls("second.trc", "main;serve;obey;in_plugin", 1);
    server_step(&server, CALL_PLUGIN);
    expect(code_digest(server.pid) == digest, "the plugin had kept hooks, or has got new ones");
    server_finish(server);
}

/* Planning the hooks of these libraries takes tens of milliseconds. */
static void expect_no_planning_in_rows(void)
{
    const json_t *row = report_row(report("out.trc --top all"), "function", "dlopen");
    require(row, "dlopen has no row");
    expect(member_integer(row, "inclusive_ns") - member_integer(row, "inclusive_net_ns") > 2000000,
           "%s", json_text(row));
    expect(!report_row(report("out.trc --by-thread"), "thread", "(remaining threads)"),
           "the only thread has others beside it");
}

Test(attach_traces, planning_is_in_no_row)
{
    build_plain("loading.c", "-Wl,--no-as-needed -lm");
    run_ok(CTL " run --module 'libstdc++*' ./program </dev/null");
    expect_no_planning_in_rows();
    struct process server = server_start("./program");
    attach(server.pid, "--module libm --module 'libstdc++*'");
    server_finish(server);
    expect_no_planning_in_rows();
}

Test(attach_traces, settings_and_their_warnings_stay_with_the_tool)
{
    build_plain("family.c", "");
    struct process server = server_start("TRACE_OUT=own.trc TRACE_MODE=off ./program");
    expect_refusal(run(CTL " attach %d -o missing/out.trc", server.pid), "missing/out.trc");
    expect_refusal(run(CTL " detach %d", server.pid), "is not attached");
    expect_one_line(
        run("TRACE_TINY=never TRACE_EXCLUDE=write " CTL " attach %d --module nothing", server.pid),
        "TRACE_TINY=never");
    expect_refusal(run(CTL " attach %d", server.pid), "has hooks already");
    server_step(&server, 2);
    run_ok(CTL " stop %d", server.pid);
    server_step(&server, 30);
    run_ok(CTL " start %d", server.pid);
    server_step(&server, 400);
    expect_one_line(run(CTL " detach out.trc"), "'nothing'");
    server_finish(server);
    expect_path_calls("out.trc", "main;serve;step", 402);
    expect(!report_row(report("out.trc"), "function", "write") && file_count("*.trc*") == 1,
           "too much is there");
}

Test(attach_traces, process_ends_while_attached)
{
    build_plain("family.c", "");
    struct process server = server_start("./program");
    struct process tool = server_start(text(CTL " attach %d --for 1h", server.pid));
    server_step(&server, 9);
    server_finish(server);
    expect(text_has(process_finish(tool).out, "has ended"), "the tool did not notice");
    expect_path_calls("out.trc", "main;serve;step", 9);
    expect(member_boolean(report("out.trc"), "complete") && file_count("*.live") == 0,
           "it is not whole");
}

Test(attach_traces, master_and_workers)
{
    build_plain("family.c", "");
    struct process server = server_start("./program 2");
    unsigned long long digest = code_digest(server.pid);
    attach(server.pid, "--children");
    server_step(&server, ADD_WORKER);
    server_step(&server, WORKERS_STEP);
    expect(text_count_lines(run_ok(CTL " stop %d --children", server.pid).out) == 4,
           "not all have stopped");
    server_step(&server, WORKERS_STEP);
    run_ok(CTL " start %d --children", server.pid);
    server_step(&server, WORKERS_STEP);
    json_t *stacks = json_of(CTL " stacks %d --children", server.pid);
    expect_threads(stacks, "main;add_worker;work;read", 2, "program");
    expect_threads(stacks, "main;serve;obey;add_worker;work;read", 1, "program");
    expect(report_row(
               json_of(CTL " top %d --children --count 1 --interval 20ms --top all", server.pid),
               "function", "work"),
           "top lacks the workers");
    run_ok("mkdir now && " CTL " snapshot %d --children -o now", server.pid);
    expect(file_count("now/*.trc") == 4 && report_total(report("now"), "step", "calls") == 6,
           "snapshots are missing");
    run_ok(CTL " snapshot %d --children -o all.trc", server.pid);
    expect(file_count("all*.trc") == 4, "snapshots are missing");
    detach(server.pid);
    for (char **child = text_split(run_ok("cat /proc/%d/task/*/children", server.pid).out, " ");
         *child; child++)
        expect(code_digest((pid_t)strtol(*child, NULL, 10)) == digest, "%s keeps hooks", *child);
    server_finish(server);
    json_t *totals = report("out*.trc");
    expect(file_count("out*.trc") == 4 && report_total(totals, "step", "calls") == 6 &&
               !report_warnings(totals)[0],
           "%s", json_text(totals));
}

Test(attach_traces, program_that_has_the_runtime)
{
    build_plain("family.c", "-finstrument-functions " LINK_TRACE);
    struct process server = server_start("./program");
    for (int round = 0; round < 2; round++) {
        expect_one_line(run(CTL " attach %d", server.pid), "a trace of its own");
        server_step(&server, 10);
        detach(server.pid);
        server_step(&server, 100);
    }
    server_finish(server);
    expect_path_calls("out.trc", "main;serve;step", 220);
    expect_path_calls("out.trc", "main;serve;write", 2);

    server = server_start("TRACE_MODE=off ./program");
    attach(server.pid, "-o woken.trc");
    server_step(&server, 6);
    detach(server.pid);
    expect_refusal(run(CTL " attach %d", server.pid), "cannot begin another");
    server_finish(server);
    expect(report_total(report("woken.trc"), "step", "calls") == 6, "calls are missing");

    build_plain("family.c", "");
    server = server_start(CTL " run ./program");
    expect_refusal(run(CTL " attach %d", server.pid), "has hooks already");
    server_finish(server);
}

Test(attach_traces, a_later_library_needs_no_start_files)
{
    build_plain("family.c", "-DPLUGIN -shared -fPIC -nostartfiles -o plugin.so");
    build_plain("family.c", "");
    struct process server = server_start("./program");
    unsigned long long digest = code_digest(server.pid);
    attach(server.pid, "--module plugin");
    server_step(&server, -3);
    server_step(&server, -4);
    detach(server.pid);
    expect(code_digest(server.pid) == digest, "the loader's code differs");
    expect_path_calls("out.trc", "main;serve;obey;in_plugin;getppid", 1);
    server_finish(server);
}

/* The second attach finds the imports bound to the runtime already. */
Test(attach_traces, ending_by_exec_or_without_exit_handlers_is_no_crash)
{
    build_plain("family.c", "");
    for (int command = -6; command >= -7; command--) {
        struct process server = server_start("exec ./program");
        attach(server.pid, "--for 1ms");
        attach(server.pid, "");
        run_ok("echo %d >/proc/%d/fd/0", command, server.pid);
        expect(process_finish(server).status == 0, "it has failed");
        expect_quiet(run(CTL " run true && test ! -e out.crashed.trc"));
    }
}
