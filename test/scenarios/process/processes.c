/* Processes that fork, exec and exit. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(processes);

SCENARIO(processes, fork_exec, "processes/fork_exec.c", usual_builds)
SCENARIO(processes, fork_and_go_on, "processes/fork.c", every_hook)
SCENARIO(processes, fork_counting_tiny, "processes/fork.c", counting_tiny)
SCENARIO(processes, fork_threaded, "processes/fork_threaded.c", both_compilers)
SCENARIO(processes, with_vfork, "processes/vfork.c", usual_builds)
SCENARIO(processes, exit_in_child_of_vfork, "processes/vfork_exit.c", one_build)
SCENARIO(processes, with_posix_spawn, "processes/posix_spawn.c", both_compilers)
SCENARIO(processes, exec, "processes/exec.c", both_compilers)
SCENARIO(processes, with_daemon, "processes/daemon.c", both_compilers)
SCENARIO(processes, exit_while_busy, "processes/exit_while_busy.c", usual_builds)

Test(processes, first_hook_in_child_of_vfork)
{
    build("processes/vfork_first.c", "");
    expect_quiet(run("./program"));
    verify("out.[0-9]*.trc", "path main;afterwards 1\nended exit");
    const char *warnings = report_warnings(report("out.[0-9]*.trc"));
    expect(strstr(warnings, "could start: 1"), "no word of the missing call: %s", warnings);
}

static void fork_without_handlers(const char *environment)
{
    build("processes/fork.c", "flags -DFORK=_Fork");
    expect_quiet(run("%s ./program", environment));
    verify("out.trc", "path main 1\npath main;in_parent 300000\ncalls in_child 0\nended exit");
    verify("out.[0-9]*.trc", "calls main 0\ncalls in_parent 0\ncalls in_child 200000\nended exit");
    const char *warnings = report_warnings(report("out.[0-9]*.trc"));
    expect(strstr(warnings, "without fork handlers"), "no word of the missing frames: %s",
           warnings);
}

Test(processes, fork_without_handlers)
{
    fork_without_handlers("");
}

Test(processes, fork_without_handlers_counting_tiny)
{
    fork_without_handlers("TRACE_TINY=count");
}

Test(processes, fork_in_a_static_program)
{
    scenario("processes/fork.c", one_build, "link static");
}

Test(processes, child_has_its_own_file)
{
    build("processes/fork.c", "");
    expect_quiet(run("./program"));
    verify("out.trc", "calls main 1\ncalls in_parent 300000\ncalls in_child 0\nended exit");
    verify("out.[0-9]*.trc", "calls main 0\ncalls before 0\ncalls in_parent 0\n"
                             "path main;in_child 200000\nended exit");
    expect(file_count("*.live") == 0, "a live file is left after two clean exits");
}

Test(processes, exec_keeps_the_earlier_file)
{
    build("processes/exec.c", "");
    int pid = run_ok("./program").pid;
    verify("out.trc", "calls first_image 1\ncalls later_image 0\nended abrupt");
    verify(text("out.%d.trc", pid), "calls later_image 1\nended abrupt");
    verify(text("out.%d.*.trc", pid), "calls later_image 1\nended exit");
}
