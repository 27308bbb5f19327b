/* Programs that are linked with musl. It has no swapcontext, unloads nothing, and runs cleanup
 * handlers without unwinding, and musl-gcc has no C++, so those scenarios are left out. */
#include "test/scenarios/harness/steps.h"

#include <signal.h>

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

static void expect_guarded_mappings(const char *more)
{
    /* musl-gcc leaves out the kernel's headers, which the program needs. */
    build_as(musl_build, STEPS,
             text("flags -idirafter /usr/include -idirafter /usr/include/$(gcc -dumpmachine)\n%s",
                  more));
    static const char *const steps[] = {"", "block", "handle-bus"};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        expect_one_line(run("rm -f out.*; ./program %s work=300000 'sh=: > out.trc.live' "
                            "work=3000000",
                            steps[i]),
                        "out.trc.live");
        expect_incomplete("out.trc", "emptied");
    }
    struct outcome outcome = run("rm out.*; ./program handle-bus work=1 cause-bus");
    expect(outcome.status == SIGBUS && text_has(outcome.out, "SIGBUS"), "no handler ran");
    expect_quiet(run("rm out.*; ./program block work=1 await-bus"));
}

Test(musl, only_the_programs_own_bus_errors_reach_it)
{
    expect_guarded_mappings("");
    expect_guarded_mappings("link static");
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
