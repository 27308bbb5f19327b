/* Net time, waiting time, and what TRACE_TINY does to tiny functions. Counts are exact here, and
 * times only roughly right: their accuracy is the benchmark's business. */
#include "test/scenarios/harness/ctl_support.h"

SCENARIO_SUITE(times);

#define TINY "filters/tiny.c"

static const json_t *row_of(const json_t *document, const char *function)
{
    const json_t *row = report_row(document, "function", function);
    require(row, "%s has no row", function);
    return row;
}

static void expect_marks(const json_t *document, const char *function, bool untimed,
                         bool lower_bound)
{
    const json_t *row = row_of(document, function);
    expect(member_boolean(row, "untimed") == untimed &&
               member_boolean(row, "lower_bound") == lower_bound,
           "untimed should be %d and lower_bound %d: %s", untimed, lower_bound, json_text(row));
}

SCENARIO(times, sleeps_and_locks_are_waiting, "times/waiting.c", both_compilers)

SCENARIO(times, short_waits_stay_with_their_function, "times/short_waits.c", one_build)
SCENARIO(times, blocked_thread_waits_until_a_crash, "times/blocked_at_death.c", one_build)

SCENARIO(times, rare_computing_stays_with_a_function_that_usually_waits, "times/wake_ups.c",
         one_build)

static bool may_hardly_run(const json_t *document, const char *function)
{
    const json_t *row = row_of(document, function);
    return member_integer(row, "inclusive_low_ns") < member_integer(row, "inclusive_net_ns") / 4;
}

Test(times, only_calls_that_may_overlap_have_a_range_from_zero)
{
    for (int is_unchanged = 0; is_unchanged <= 1; is_unchanged++) {
        build_as(is_unchanged ? unchanged_builds : one_build, "times/overlap.c", "");
        run_ok("%s ./program", is_unchanged ? CTL " run" : "");
        const json_t *document = report("out.trc");
        expect(may_hardly_run(document, "look_up") && may_hardly_run(document, "search") &&
                   may_hardly_run(document, "find") && !may_hardly_run(document, "stir"),
               "%s", json_text(document));
    }
}

#define PREEMPTED "times/preempted.c"
#define RIVAL "range rival preempted_ns 50000000 900000000000\n"
#define KILLED "status -9\nended abrupt\nenvironment DIE=1"

Test(times, preempted_and_blocked_are_told_apart)
{
    scenario(PREEMPTED, one_build, RIVAL);
}

SCENARIO_ONCE(times, preemption_in_a_ring, PREEMPTED, one_build,
              RIVAL "environment TRACE_MODE=ring")
SCENARIO_ONCE(times, preemption_before_a_crash, PREEMPTED, one_build, KILLED)
SCENARIO_ONCE(times, preemption_before_the_crash_of_a_summary, PREEMPTED, one_build,
              KILLED " TRACE_MODE=summary")

SCENARIO_ONCE(times, preemption_by_the_writer_is_a_stall, "times/one_core.c", one_build, "")

Test(times, folded_paths_keep_the_kinds_of_their_waits)
{
    build(PREEMPTED, "");
    run_ok("TRACE_MODE=summary TRACE_MAX_PATHS=1 ./program");
    verify("out.trc", "range compute preempted_ns 25000000 900000000000\nrange nap blocked_ns "
                      "100000000 900000000000");
}

/* A ring is written at exit. This one overfills a pipe that nobody reads for a second. */
Test(times, finishing_the_trace_is_not_charged_to_the_caller_of_exit)
{
    build("times/exit_in_call.c", "");
    run_ok("mkfifo pipe");
    struct process reader = process_start(
        "exec 3< pipe; until [ -e exiting ]; do sleep 0.05; done; sleep 1; exec cat <&3 > out.trc");
    expect_quiet(run("TRACE_MODE=ring TRACE_OUT=pipe ./program"));
    expect_quiet(process_finish(reader));
    const json_t *row = row_of(report("out.trc"), "quit");
    expect(member_integer(row, "inclusive_net_ns") - member_integer(row, "waiting_ns") < 500000000,
           "it has the writer's time: %s", json_text(row));
}

/* A fence takes more than a nanosecond on any processor, and counts as a stall. */
Test(times, fenced_stamps)
{
    struct program program = program_load(TINY, "environment TRACE_FENCE=1 TRACE_TINY=time");
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scenario_run(&program, variant);
        const json_t *info = json_array_get(member(report("out.trc --info"), "rows"), 0);
        expect(member_integer(info, "pause_ns") > member_integer(info, "events"),
               "the fences were not accounted for: %s", json_text(info));
    }
}

Test(times, busy_thread_without_instrumented_code)
{
    scenario("times/untraced_thread.c", one_build, "calls main 1");
    const json_t *by_thread = report("out.trc --by-thread");
    const json_t *row = report_row(by_thread, "thread", "third-party");
    require(row, "the thread is not listed: %s", json_text(by_thread));
    expect(member_boolean(row, "untraced") && member_integer(row, "calls") == 0,
           "it is not marked as untraced: %s", json_text(row));
    long long cpu_ms = member_integer(row, "cpu_ns") / 1000000;
    expect(100 <= cpu_ms && cpu_ms <= 400, "it has %lld ms of CPU time, not about 200", cpu_ms);
}

Test(times, overhead_is_taken_out_and_reported)
{
    build("output/work.c", "");
    expect_quiet(run("./program 5000000"));
    const json_t *document = report("out.trc");
    const json_t *row = row_of(document, "main");
    expect(member_integer(row, "inclusive_net_ns") < member_integer(row, "inclusive_ns"),
           "nothing is taken out: %s", json_text(row));
    expect(text_has(report_warnings(document), "overhead"), "no warning about overhead");
}

Test(times, little_overhead_is_not_reported)
{
    build("times/waiting.c", "");
    run_ok("./program");
    const char *warnings = report_warnings(report("out.trc"));
    expect(!*warnings, "a trace of five calls has warnings:\n%s", warnings);
}

Test(times, tiny_functions_are_timed_only_if_asked)
{
    scenario(TINY, one_build, "");
    expect_marks(report("out.trc"), "tiny", true, false);
    expect_quiet(run("TRACE_TINY=time ./program"));
    expect_marks(report("out.trc"), "tiny", false, false);
}

Test(times, tiny_functions_are_counted)
{
    struct program program = program_load(TINY, "range slow inclusive_ns 90000000 90000000000");
    for (const struct variant *variant = counting_tiny; variant->name; variant++) {
        scenario_run(&program, variant);
        const json_t *document = report("out.trc");
        expect_marks(document, "tiny", true, false);
        expect_marks(document, "slow", false, false);
    }
}

Test(times, tiny_functions_are_skipped)
{
    struct program program = program_load(TINY, "");
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scratch_enter(variant->name);
        build_traced(&program, variant);
        expect_quiet(run("TRACE_TINY=skip ./program"));
        verify("out.trc", "range tiny calls 1 1999999\npath main 1\npath main;slow 20\nnever "
                          "tiny;slow\nnever tiny;tiny");
        const json_t *document = report("out.trc");
        expect(member_boolean(row_of(document, "tiny"), "lower_bound"), "tiny is not marked");
        expect_marks(document, "slow", false, false);
    }
}

Test(times, threshold_for_tiny)
{
    scenario("times/steady.c", one_build, "environment TRACE_TINY=count");
    expect_marks(report("out.trc"), "steady", false, false);
    expect_quiet(run("TRACE_TINY=count TRACE_TINY_TIME=50ms ./program"));
    verify("out.trc", "calls steady 100000");
    expect_marks(report("out.trc"), "steady", true, false);
}
