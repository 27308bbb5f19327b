/* Programs that are linked with musl. It has no swapcontext, unloads nothing, and runs cleanup
 * handlers without unwinding, and musl-gcc has no C++, so those scenarios are left out. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(musl);

#define PORTED(test, name, more) SCENARIO_ONCE(musl, test, name, musl_build, more)

#include "test/scenarios/harness/ported.h"

PORTED(fork_exec, "processes/fork_exec.c", "")
PORTED(posix_spawn, "processes/posix_spawn.c", "")
PORTED(exec, "processes/exec.c", "")
PORTED(vfork, "processes/vfork.c", "")
PORTED(small_stack, "undisturbed/small_stack.c", "")
PORTED(stack_overflow, "crashes/stack_overflow.c", "")
PORTED(threads_churn, "scale/threads_churn.c", "")
PORTED(waiting, "times/waiting.c", "")
PORTED(preload, "libraries/plugin_in_plain_host.c",
       "link plugins-only\nbefore musl-gcc -shared plugin.o -o libplugin1.so\n"
       "environment LD_PRELOAD=" MUSL_STAGE "/lib/libtrace.so.1")
PORTED(patched, "filters/shared_calls.c", "")

SCENARIO(musl, process_state, "undisturbed/process_state.c", musl_build)
SCENARIO(musl, last_thread, "undisturbed/errno_and_last_thread.c", musl_build)

Test(musl, the_hooks_of_mfentry_keep_registers)
{
    struct variant variant = *musl_build;
    variant.hooks = fentry_builds->hooks;
    struct program program = program_load("calls/registers.c", "");
    scenario_run(&program, &variant);
}

Test(musl, captures)
{
    build_as(musl_build, "captures/calls.c", "");
    expect_quiet(run("./program refusals counts nesting open_frames jumps"));
}

Test(musl, started_by_naming_the_loader)
{
    build_as(musl_build, "output/work.c", "");
    expect_quiet(run("/lib/ld-musl-x86_64.so.1 ./program 10"));
    verify("out.trc", "path main 1\npath main;work 10");
}
