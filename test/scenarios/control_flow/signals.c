/* Instrumented signal handlers. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(signals);

CONTROL_FLOW(signals, alternate_stack, "signals/alternate_stack.c")
CONTROL_FLOW(signals, nested, "signals/nested.c")
CONTROL_FLOW(signals, storm, "signals/storm.c")
CONTROL_FLOW(signals, nested_storm, "signals/nested_storm.c")
CONTROL_FLOW(signals, jump_out_of_hook, "signals/jump_out_of_hook.c")

SCENARIO(signals, minimal_stack, "signals/minimal_stack.c", every_hook)

Test(signals, minimal_stack_with_an_unlinked_library)
{
    scenario("signals/minimal_stack.c", every_hook,
             "link program-only\nenvironment TRACE_CLOCK=os");
}

SCENARIO(signals, timer_goes_on_at_exit, "signals/timer_at_exit.c", one_build)
SCENARIO(signals, long_handler, "signals/long_handler.c", every_hook)

SCENARIO(signals, every_instruction, "signals/every_instruction.c", both_compilers)

Test(signals, every_instruction_with_a_long_handler)
{
    scenario("signals/every_instruction.c", one_build, "flags -DLONG_HANDLER");
}

Test(signals, every_instruction_with_a_handler_that_calls_from_the_same_site)
{
    scenario("signals/every_instruction.c", one_build, "flags -DSAME_SITE");
}

Test(signals, a_signal_while_a_handler_returns_needs_no_guess)
{
    scenario("signals/while_returning.c", one_build, "");
    const char *warnings = report_warnings(report("out.trc"));
    expect(!text_has(warnings, "guessed"), "%s", warnings);
}

Test(signals, child_returns_from_a_forking_handler)
{
    build("signals/fork_in_handler.c", "");
    expect_quiet(run("TRACE_OUT=/dev/null ./program"));
}
