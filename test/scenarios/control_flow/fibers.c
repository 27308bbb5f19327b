/* Threads that switch between stacks, and coroutines. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(fibers);

CONTROL_FLOW(fibers, heap_stacks, "fibers/heap_stacks.c")
CONTROL_FLOW(fibers, neighbouring_stacks, "fibers/neighbours.c")
CONTROL_FLOW(fibers, stacks_carved_from_main, "fibers/carved_stacks.c")
CONTROL_FLOW(fibers, reused_stack, "fibers/reused_stack.c")
CONTROL_FLOW(fibers, moving_between_threads, "fibers/migration.c")
CONTROL_FLOW(fibers, exception_after_resume, "fibers/exception_after_resume.cc")
CONTROL_FLOW(fibers, hand_written_switch, "fibers/hand_written.c")
SCENARIO(fibers, outermost_frame_near_a_small_stack, "fibers/marked_outermost.c", every_hook)
SCENARIO(fibers, signals_just_after_switches, "fibers/signal_after_switch.c", every_hook)
SCENARIO(fibers, last_call_of_a_thread, "fibers/late_destructor.c", one_build)
CONTROL_FLOW(fibers, shared_stack, "fibers/shared_stack.c")
CONTROL_FLOW(fibers, boost_context, "fibers/boost_context.cc")
CONTROL_FLOW(fibers, coroutine, "fibers/coroutine.cc")

SCENARIO(fibers, suspended_collects_no_time, "fibers/suspended_time.c", both_compilers)

SCENARIO(fibers, abandoned_with_their_stacks, "fibers/abandoned.c", one_build)

Test(fibers, abandoned_under_new_names)
{
    scenario("fibers/abandoned.c", one_build, "flags -DNAMED");
    const char *warnings = report_warnings(report("out.trc"));
    expect(text_has(warnings, "forgotten"), "it went unsaid: %s", warnings);
}
