/* trace-ctl.exe attach and detach. */
#include "test/scenarios/harness/ctl_support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CTL_EXE "wine " WINDOWS_STAGE "/bin/trace-ctl.exe"

SCENARIO_SUITE(attach);

static struct process start(const char *name, const char *command, int *pid)
{
    struct program program = program_load(name, "flags -fno-optimize-sibling-calls -fno-inline");
    build_untraced(&program, wine_build);
    struct process server = server_start(command);
    *pid = (int)strtol(file_read("pid"), NULL, 10);
    return server;
}

Test(attach, waiting_threads_show_their_stacks)
{
    int pid;
    struct process server = start("windows/server.c", "wine program.exe 100", &pid);
    server_step(&server, 5);
    expect_quiet(run(CTL_EXE " attach %d", pid));
    expect_refusal(run(CTL_EXE " attach %d", pid), "has hooks already");
    expect_threads(json_of(CTL_EXE " stacks %d", pid), "worker;wait_for_work;stay;Sleep", 100,
                   "wörker");
    server_step(&server, 70);
    expect_quiet(run(CTL_EXE " detach %d", pid));
    server_step(&server, 900);
    verify("out.trc", "path main;serve;step 70\ncalls main 0");
    expect(!text_has(run_ok(ANALYZE " out.trc --by-thread --top all").out, "not instrumented"),
           "a thread of trace-ctl has a row");
    expect_refusal(run(CTL_EXE " detach %d", pid), "is not attached");

    expect_refusal(run(CTL_EXE " attach %d -o no/such.trc", pid), "such.trc");
    expect_quiet(run(CTL_EXE " attach %d -o second.trc --mode summary", pid));
    server_step(&server, 3);
    server_finish(server);
    verify("second.trc", "path main;serve;step 3\nended exit");
}

Test(attach, a_master_and_its_children)
{
    int pid;
    struct process server = start("windows/server.c", "wine cmd /c program.exe 1", &pid);
    int parent = (int)strtol(strchr(file_read("pid"), ' '), NULL, 10);
    run_ok(CTL_EXE " attach %d --children", parent);
    server_step(&server, 8);
    run_ok(CTL_EXE " detach %d --children", parent);
    server_finish(server);
    verify("out*.trc", "traces 2\npath main;serve;step 8");
}

/* Returns the program's line about itself. */
static const char *ask(const struct process *server)
{
    char line[64] = "";
    require(write(server->in, "\n", 1) == 1, "the server has gone");
    for (size_t at = 0; at + 1 < sizeof line && !strchr(line, '\n'); at++)
        require(read(server->out, line + at, 1) == 1, "the server has gone");
    return text("%s", line);
}

/* With SLOW=1 it goes on for a thousand cycles. */
Test(attach, again_and_again_under_load)
{
    int pid;
    struct process server = start("windows/unchanged/busy.c", "wine program.exe", &pid);
    expect_quiet(run(CTL_EXE " attach %d --module msvcrt", pid));
    expect(text_has(ask(&server), "changed"), "the code has no hooks");
    expect_quiet(run(CTL_EXE " detach %d", pid));
    const char *first = ask(&server), *last = first;
    require(text_has(first, "same"), "the code is not as it was");
    for (int left = getenv("SLOW") ? 1000 : 3; left; left--) {
        expect_quiet(run(CTL_EXE " attach %d --for 20ms", pid));
        last = ask(&server);
        require(text_has(last, "same"), "the code is not as it was");
    }
    verify("out.trc", "never mix;steps_from\nrange mix calls 1 1000000000000");
    long grown_mib = strtol(strchr(last, ' '), NULL, 10) - strtol(strchr(first, ' '), NULL, 10);
    expect(grown_mib < 8, "the process has grown by %ld MiB", grown_mib);
    server_finish(server);
}

Test(attach, hooks_are_added_to_a_linked_programs_trace)
{
    build_as(wine_build, "windows/server.c", "");
    struct process server = server_start(text("%s 0", wine_target.command));
    int pid = (int)strtol(file_read("pid"), NULL, 10);
    expect_one_line(run(CTL_EXE " attach %d", pid), "records a trace of its own");
    server_step(&server, 1);
    run_ok(CTL_EXE " stacks %d | grep -q serve", pid);
    run_ok(CTL_EXE " detach %d", pid);
    server_step(&server, 1);
    server_finish(server);
    verify("out.trc",
           "path main 1\npath main;serve 1\npath main;serve;step 2\npath main;serve;puts 1");
}
