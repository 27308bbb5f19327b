/* Frames that are left without their exit hook, and exit hooks that have no frame. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(unwinding);

CONTROL_FLOW(unwinding, exception, "unwinding/exception.cc")
CONTROL_FLOW(unwinding, exception_untraced_catcher, "unwinding/exception_untraced_catcher.cc")
CONTROL_FLOW(unwinding, exception_recursive, "unwinding/exception_recursive.cc")
CONTROL_FLOW(unwinding, exception_silent_catch, "unwinding/exception_silent_catch.cc")
CONTROL_FLOW(unwinding, exception_rethrown, "unwinding/exception_rethrown.cc")
CONTROL_FLOW(unwinding, exception_inlined, "unwinding/exception_inlined.cc")
CONTROL_FLOW(unwinding, longjmp_loop, "unwinding/longjmp_loop.c")
CONTROL_FLOW(unwinding, longjmp_recursive, "unwinding/longjmp_recursive.c")
CONTROL_FLOW(unwinding, siglongjmp_from_callback, "unwinding/longjmp_from_callback.c")
CONTROL_FLOW(unwinding, thread_exit, "unwinding/thread_exit.c")
CONTROL_FLOW(unwinding, cancellation, "unwinding/cancellation.c")
CONTROL_FLOW(unwinding, stray_exit, "unwinding/stray_exit.c")

SCENARIO(unwinding, cancellation_pending, "unwinding/cancellation_pending.c", every_hook)
SCENARIO(unwinding, cancellation_in_a_hook, "unwinding/cancellation_asynchronous.c", every_hook)

static void expect_info(const char *name, long long repairs, long long stray_exits)
{
    build(name, "");
    run_ok("./program");
    const json_t *info = json_array_get(member(report("out.trc --info"), "rows"), 0);
    expect(member_integer(info, "repairs") == repairs, "%lld frames repaired, not %lld",
           member_integer(info, "repairs"), repairs);
    expect(member_integer(info, "stray_exits") == stray_exits, "%lld stray exits, not %lld",
           member_integer(info, "stray_exits"), stray_exits);
}

Test(unwinding, info_counts_repairs)
{
    expect_info("unwinding/longjmp_loop.c", 2000, 0);
}

Test(unwinding, info_counts_stray_exits)
{
    expect_info("unwinding/stray_exit.c", 0, 11);
}

Test(unwinding, info_counts_nothing_in_a_balanced_run)
{
    expect_info("calls/alloca.c", 0, 0);
}
