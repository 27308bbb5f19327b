/* The modes, the filters and the functions of trace.h on Windows. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(features);

#define UNICODE "LC_ALL=C.UTF-8 "

static void expect_calls(const char *environment, const char *lines)
{
    struct outcome outcome = run_on(&wine_target, text(UNICODE "%s", environment), "");
    expect_quiet(outcome);
    expect(text_has(outcome.out, "leaf"), "%s: the capture was not printed", environment);
    verify("out.trc", lines);
    expect(report_total(report("'snapshot é.trc' --label type=buy"), "serve", "calls") == 1,
           "%s: the snapshot lacks the labelled call", environment);
}

Test(features, in_every_mode)
{
    for (const struct variant *variant = wine_both_hooks; variant->name; variant++) {
        scratch_enter(variant->name);
        build_as(variant, "windows/features.c", "");
        const char *const whole[] = {"",
                                     "TRACE_MODE=summary",
                                     "TRACE_MODE=ring",
                                     "TRACE_TINY=time",
                                     "TRACE_TINY=count",
                                     "TRACE_CLOCK=os"};
        for (size_t i = 0; i < COUNT_OF(whole); i++)
            expect_calls(whole[i], "calls leaf 200107\npath main 1\npath main;zone 1\npath "
                                   "main;serve 2\npath main;zone;serve 1");
        expect(text_has(json_text(report("out.trc --by-thread")), "the first thread"),
               "the thread has no name");
        expect_calls("TRACE_PAUSED=1", "calls leaf 200007\ncalls main 0");
        expect_calls("TRACE_PAUSED=dormant", "calls leaf 200007");
        expect_calls("trace_exclude=noisy", "calls leaf 200107\ncalls noisy 0");
        expect_calls("TRACE_INCLUDE=module:PROGRAM.EXE", "calls noisy 200107");
    }
}

SCENARIO_ONCE(features, threads_run_while_their_code_is_fused, "counting/threads.c", wine_build,
              "range twice untimed_calls 1 7800000")
SCENARIO_ONCE(features, busy_threads, "scale/busy_threads.c", wine_penter_build, "")
SCENARIO_ONCE(features, a_counted_function_is_slow_once, "counting/slow_once.c", wine_build, "")

Test(features, a_trigger_catches_the_slow_call)
{
    build_as(wine_build, "windows/features.c", "");
    struct outcome outcome =
        run_on(&wine_target, UNICODE "TRACE_MODE=ring TRACE_TRIGGER='slow>30ms'", "slow");
    expect_one_line(outcome, "snapshot-1.trc");
    expect(report_total(report("out.*.snapshot-1.trc"), "slow", "calls") == 1,
           "the call is not in the snapshot");
}

Test(features, paths_have_spaces_and_any_letters)
{
    build_as(wine_pdb_build, "calls/paths.c", "");
    run_ok(
        "mkdir 'Größe 日本' && mv program.exe 'Größe 日本/é é.exe' && mv program.pdb 'Größe 日本'");
    expect_quiet(
        run(UNICODE "TRACE_OUT='Größe 日本\\%%e.trc' " WINE " 'Größe 日本/é é.exe' 'a \"b\"' ''"));
    verify("Gr*/*.trc", "calls leaf 100\nended exit");
    const char *info = json_text(report("'Größe 日本/é é.exe.trc' --info"));
    expect(text_has(info, "/Größe 日本/é é.exe\"") && text_has(info, "a \\\"b\\\""), "%s", info);
    expect_one_line(run(UNICODE "TRACE_OUT='no\\such.trc' " WINE " Gr*/*.exe"), "no such file");
}
