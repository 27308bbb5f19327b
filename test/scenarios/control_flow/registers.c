/* The hooks of -mfentry, which run where the program's registers are live. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(registers);

SCENARIO(registers, arguments_and_results, "calls/registers.c", fentry_builds)
SCENARIO(registers, nested_function, "calls/nested_function.c", fentry_builds)

Test(registers, with_the_os_clock)
{
    scenario("calls/registers.c", fentry_builds, "environment TRACE_CLOCK=os");
}

Test(registers, counting_tiny)
{
    scenario("calls/registers.c", fentry_builds, "environment TRACE_TINY=count");
}

Test(registers, while_hooks_are_patched_out)
{
    struct program program = program_load("calls/registers.c", "");
    build_traced(&program, fentry_builds);
    expect_quiet(run("TRACE_TINY=skip ./program"));
    expect_quiet(run("TRACE_INCLUDE=main ./program"));
    verify("out.trc", "calls main 1\ncalls vectors 0");
}
