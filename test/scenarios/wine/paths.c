/* Exact paths on Windows, through both kinds of hook. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(paths);

SCENARIO(paths, paths, "calls/paths.c", wine_both_hooks)
SCENARIO(paths, callback_through_large_frames, "calls/callback_large_frames.c", wine_both_hooks)
SCENARIO(paths, with_alloca, "calls/alloca.c", wine_both_hooks)
SCENARIO(paths, variable_arrays, "calls/variable_arrays.c", wine_both_hooks)
SCENARIO(paths, stack_arguments, "calls/stack_arguments.c", wine_both_hooks)
SCENARIO(paths, aligned_frames, "calls/aligned_frames.c", wine_both_hooks)
SCENARIO(paths, tail_calls, "calls/tail_calls.c", wine_both_hooks)
SCENARIO(paths, exception, "unwinding/exception.cc", wine_both_hooks)
SCENARIO(paths, exception_untraced_catcher, "unwinding/exception_untraced_catcher.cc",
         wine_both_hooks)
SCENARIO(paths, exception_recursive, "unwinding/exception_recursive.cc", wine_both_hooks)
SCENARIO(paths, exception_rethrown, "unwinding/exception_rethrown.cc", wine_both_hooks)
SCENARIO(paths, longjmp_loop, "unwinding/longjmp_loop.c", wine_both_hooks)
SCENARIO(paths, longjmp_recursive, "unwinding/longjmp_recursive.c", wine_both_hooks)
SCENARIO(paths, inlined_jumps, "unwinding/longjmp_shapes.c", wine_build)
SCENARIO(paths, inlined_jumps_under_clang, "unwinding/longjmp_shapes.c", wine_pdb_build)
SCENARIO(paths, inlined_exceptions, "unwinding/exception_shapes.cc", wine_build)
SCENARIO(paths, inlined_exceptions_under_clang, "unwinding/exception_shapes.cc", wine_pdb_build)
SCENARIO(paths, zones, "context/zones.c", wine_both_hooks)
SCENARIO(paths, fibers, "windows/fibers.c", wine_both_hooks)
SCENARIO(paths, recursion, "calls/recursion.c", wine_build)
SCENARIO(paths, structured_exceptions, "windows/structured_exceptions.c", wine_pdb_build)

Test(paths, large_frames)
{
    scenario("calls/large_frames.c", wine_both_hooks, "libraries -Wl,--stack,8388608");
}
