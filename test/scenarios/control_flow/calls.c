/* Ordinary calls, in frames of every shape. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(calls);

CONTROL_FLOW(calls, paths, "calls/paths.c")
CONTROL_FLOW(calls, callback, "calls/callback.c")
CONTROL_FLOW(calls, callback_through_large_frames, "calls/callback_large_frames.c")
CONTROL_FLOW(calls, large_frames, "calls/large_frames.c")
CONTROL_FLOW(calls, with_alloca, "calls/alloca.c")
CONTROL_FLOW(calls, variable_arrays, "calls/variable_arrays.c")
CONTROL_FLOW(calls, stack_arguments, "calls/stack_arguments.c")
CONTROL_FLOW(calls, aligned_frames, "calls/aligned_frames.c")
CONTROL_FLOW(calls, tail_calls, "calls/tail_calls.c")

/* Not on the cheaper builds, where optimisation turns this recursion into loops. */
SCENARIO(calls, recursion, "calls/recursion.c", every_level)
SCENARIO(calls, before_and_after_main, "calls/before_and_after_main.cc", usual_builds)

Test(calls, long_call)
{
    struct program program = program_load("calls/long_call.c", "");
    scenario_run(&program, one_build);
}

Test(calls, two_static_functions_of_one_name)
{
    run_ok("gcc -O2 -finstrument-functions -DSECOND -c " PROGRAMS "/calls/same_name.c -o second.o");
    build("calls/same_name.c", "libraries second.o");
    expect_quiet(run("./program"));
    verify("out.trc", "path first 1\npath first;helper 3\npath second 1\npath second;helper 5");

    json_t *row = report_row(report("out.trc --by-function --sort calls"), "function", "helper");
    require(row, "helper has no row");
    expect(member_integer(row, "calls") == 5, "the two share a row: %s", json_text(row));
}

Test(calls, no_unwind_tables)
{
    scenario("calls/no_unwind_tables.c", every_hook, "");
    const char *warnings = report_warnings(report("out.trc"));
    expect(text_has(warnings, "guessed"), "no word of the guesses: %s", warnings);
}
