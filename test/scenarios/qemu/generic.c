/* A processor that the runtime has no code for: ppc64el, under qemu-user. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(generic);

#define GENERIC(test, name, more) SCENARIO_ONCE(generic, test, name, ppc64el_build, more)

GENERIC(callback, "calls/callback.c", "")
GENERIC(large_frames, "calls/large_frames.c", "")
GENERIC(with_alloca, "calls/alloca.c", "")
GENERIC(recursion, "calls/recursion.c", "")
GENERIC(tail_calls, "calls/tail_calls.c", "")
GENERIC(static_link, "linking/threaded.c", "link static")
GENERIC(plugin_reload, "libraries/plugin_reload.c", "")
GENERIC(fork_threaded, "processes/fork_threaded.c", "environment QEMU_PAGESIZE=65536")
GENERIC(storm, "signals/storm.c", "")
GENERIC(killed, "crashes/die.c", "flags '-DDEATH=raise(SIGKILL)'\nstatus -9")

SCENARIO(generic, last_thread, "undisturbed/errno_and_last_thread.c", ppc64el_build)

Test(generic, the_clock_is_the_system_s)
{
    struct program program = program_load("times/waiting.c", "");
    scenario_run(&program, ppc64el_build);
    const json_t *info = json_array_get(member(report("out.trc --info"), "rows"), 0);
    expect(strcmp(member_string(info, "clock"), "os") == 0, "%s", json_text(info));
}

Test(generic, longjmp_keeps_counts_exact_and_warns_of_paths)
{
    build_as(ppc64el_build, "unwinding/longjmp_loop.c", "");
    expect_quiet(run_on(&ppc64el_target, "", ""));
    verify("out.trc", "calls parse 1000\ncalls fail 1000\ncalls recover 1000");
    expect(text_has(report_warnings(report("out.trc")), "guessed"), "it went unsaid");
}
