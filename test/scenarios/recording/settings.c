/* TRACE_MODE, TRACE_CLOCK, and mistakes in the environment. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(settings);

Test(settings, mode_off)
{
    build("output/work.c", "");
    struct outcome outcome = run("TRACE_MODE=off ./program 100000 threads");
    expect_quiet(outcome);
    expect(strcmp(outcome.out, "1\n") == 0, "the number of threads is %s", outcome.out);
    expect(file_count("out*") == 0, "a file was written");
}

Test(settings, mode_off_keeps_the_last_trace)
{
    build("output/work.c", "");
    expect_quiet(run("TRACE_MODE=events ./program 5"));
    expect_quiet(run("TRACE_MODE=off ./program 7"));
    verify("out.trc", "calls work 5");
}

Test(settings, mode_off_with_forks_and_fibers)
{
    static const char *const names[] = {"processes/fork_exec.c", "fibers/shared_stack.c",
                                        "libraries/plugin_reload.c"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        build(names[i], "");
        expect_quiet(run("TRACE_MODE=off ./program"));
        expect(file_count("out*") == 0, "%s wrote a file", names[i]);
    }
}

static void expect_complaint(const char *name, const char *value)
{
    scratch_enter(text("%s=%s", name, value));
    expect_one_line(run("%s=%s ../program 5", name, value), name);
    verify("out.trc", "calls work 5");
}

Test(settings, bad_values)
{
    build("output/work.c", "");
    expect_complaint("TRACE_MODE", "sideways");
    expect_complaint("TRACE_CLOCK", "sundial");
    expect_complaint("TRACE_TINY", "yes");
    expect_complaint("TRACE_TINY_TIME", "soon");
    expect_complaint("TRACE_TINY_TIME", "-1us");
    expect_complaint("TRACE_PATCH", "perhaps");
}

Test(settings, near_misses)
{
    build("output/work.c", "");
    expect_complaint("TRACE_OUTT", "other.trc");
    expect_complaint("TRACE_MOED", "off");
    expect_complaint("TRACE_EXLUDE", "work");
}

Test(settings, variables_of_other_programs)
{
    build("output/work.c", "");
    expect_quiet(run("TRACE_SAMPLING_ENDPOINT=1 TRACEPARENT=2 ./program 5"));
}

Test(settings, spellings_of_a_duration)
{
    build("output/work.c", "");
    expect_quiet(run("TRACE_TINY_TIME=250ns ./program 5"));
    expect_quiet(run("TRACE_TINY_TIME='1.5 MS' ./program 5"));
}

Test(settings, os_clock)
{
    scenario("times/waiting.c", one_build, "environment TRACE_CLOCK=os\ncalls nap 1");
    const json_t *info = json_array_get(member(report("out.trc --info"), "rows"), 0);
    expect(strcmp(member_string(info, "clock"), "os") == 0, "the clock is %s",
           member_string(info, "clock"));
    const char *table = run_ok(ANALYZE " out.trc --info").out;
    expect(text_has(table, "TRACE_CLOCK"), "--info does not say why:\n%s", table);
}

Test(settings, os_clock_with_signals)
{
    scenario("signals/nested_storm.c", both_compilers, "environment TRACE_CLOCK=os");
}

Test(settings, os_clock_after_a_crash)
{
    scenario("crashes/die.c", one_build, "environment TRACE_CLOCK=os\nstatus -6");
}
