/* --fail-if: its rules, what it makes of data that cannot tell, and its treatment of noise. */
#include "core/base/array.h"
#include "test/support/compare_support.h"

CLI_SUITE(gate);

#define SIDES "new --diff base "
#define SLOWER SIDES "--fail-if 'inclusive>+10%'"

Test(gate, absolute_limits_need_no_baseline)
{
    static const struct {
        const char *metric, *holds, *is_breached;
    } LIMITS[] = {
        {"calls", "3", "2"},
        {"inclusive", "125ns", "124 NS"},
        {"exclusive", "120ns", "119ns"},
        {"mean", "42ns", "41ns"},
        {"waiting", "60ns", "0"},
        {"min", "10ns", "9ns"},
        {"p50", "25ns", "24ns"},
        {"p90", "90ns", "89ns"},
        {"P99", "0.09us", "89ns"},
        {"p99.9", "90ns", "89ns"},
        {"p999", "90ns", "89ns"},
        {"max", "90ns", "89ns"},
    };
    save_script("out.trc", "a 10 . a 20 b 5 . . a 30 ~60 .");
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        expect_gate(cli_text("--fail-if 'a:%s>%s'", LIMITS[i].metric, LIMITS[i].holds), 0, NULL);
        expect_gate(cli_text("--fail-if ' a : %s > %s '", LIMITS[i].metric, LIMITS[i].is_breached),
                    1, "is breached by a: ");
    }
    cli_expect_text(cli_run("--fail-if 'calls>0'").out, cli_run("").out);
}

Test(gate, every_breach_is_named)
{
    save_script("base/1.trc", "a 100 . b 100 . b 100 .");
    save_script("new/1.trc", "a 110 . b 100 . b 100 . b 100 . c 5 .");
    cli_expect_document(SIDES "--fail-if 'calls>+1' --fail-if 'a:inclusive>+10%' "
                              "--fail-if 'b:calls>+50%' --fail-if 'exclusive>+100ns'",
                        "{'passed': true, 'failures': []}");
    struct cli_result result = cli_run(SIDES "--fail-if 'calls>+0%' --fail-if 'a:mean>+9.9%'");
    cr_expect_eq(result.status, 1);
    cli_expect_part(result.err,
                    "trace-analyze: rule 'calls>+0%' is breached by b: calls 2 -> 3 (+1, +50.0%)\n"
                    "trace-analyze: rule 'calls>+0%' is breached by c: calls 0 -> 1 (+1, new)\n"
                    "trace-analyze: rule 'a:mean>+9.9%' is breached by a: mean 100 ns -> 110 ns "
                    "(+10 ns, +10.0%)\n");
    expect_gate(SIDES "--fail-if 'calls>+0%' --top 1 --sort name", 1, "breached by c");
}

Test(gate, by_path_sees_a_call_that_moved)
{
    save_script("base/1.trc", "a c 1 . c 1 . . b c 1 . .");
    save_script("new/1.trc", "a c 1 . . b c 1 . c 1 . .");
    expect_gate(SIDES "--fail-if 'calls>+0%'", 0, NULL);
    expect_gate(SIDES "--fail-if 'calls>+0%' --by-path", 1, "breached by b/c: calls 1 -> 2");
    expect_gate(SIDES "--fail-if 'calls>+0%' -o report.html", 0, NULL);
}

Test(gate, patterns_hold_colons_and_angles)
{
    SAVE_CALLED("out.trc", {"_ZN2ns5StackIiE4pushEv", .calls = 2}, {"_ZN2ns3BoxgtEi", .calls = 3},
                {"inflate", 4, .module = "/lib/libz.so.1"});
    expect_gate("--fail-if 'ns::Stack<int>::push:calls>1'", 1, "push: calls 2");
    expect_gate("--fail-if 'ns::Box::operator>:calls>2'", 1, "operator>: calls 3");
    expect_gate("--fail-if 'module:libz*:calls>3'", 1, "inflate: calls 4");
    expect_gate("--fail-if 'ns::*:calls>3'", 0, NULL);
}

Test(gate, bad_rules_fail_before_any_loading)
{
    static const char *const RULES[][2] = {
        {"calls", "in quotes"},
        {"calls<5", "[PATTERN:]METRIC>LIMIT"},
        {"calls>=5", "not >="},
        {"calls>", "a limit on calls"},
        {"calls>1.5", "a limit on calls"},
        {"calls>1,000", "a limit on calls"},
        {"calls>2ms", "a limit on calls"},
        {"calls>-5", "a limit on calls"},
        {"p99>2", "a limit on time"},
        {"calls>10%", "as +10%"},
        {"calls>+1.2.3%", "as +10%"},
        {"calls>+nan%", "as +10%"},
        {"a:inclusiv>1ms", "did you mean inclusive?"},
        {"time>1ms", "choose from calls, allocations, bytes, inclusive"},
        {":calls>1", "no pattern"},
        {"calls>+0%", "needs --diff"},
    };
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        cli_expect_error(cli_text("absent.trc --fail-if '%s'", RULES[i][0]), RULES[i][1]);
}

Test(gate, a_rule_must_match)
{
    save_script("base/1.trc", "a 1 . b 1 .");
    save_script("new/1.trc", "a 1 .");
    save_script("empty.trc", "");
    expect_gate("new --fail-if 'a;typo:calls>5'", 2, "'typo' matches no function");
    expect_gate(SIDES "--fail-if 'b:calls>+0%'", 2, "'b' matches no function");
    expect_gate("empty.trc --diff base --fail-if 'calls>+0%'", 2, "no calls were recorded");
}

Test(gate, time_of_a_new_function_counts_in_the_total)
{
    save_script("base/1.trc", "a 100 b 100 . .");
    save_script("renamed.trc", "a 100 c 100 . .");
    save_script("new/1.trc", "a 100 b 100 . c 50 . .");
    expect_gate("renamed.trc --diff base --fail-if 'exclusive>+10%'", 0, "it is new");
    expect_gate(SIDES "--fail-if 'exclusive>+10%'", 1, "breached by (total)");
    expect_gate(SIDES "--fail-if 'c:exclusive>+10%'", 2, "it is new");
    expect_gate(SIDES "--fail-if 'c:exclusive>+40ns'", 1, "breached by c");
}

Test(gate, lower_bounds_and_untimed_calls_cannot_pass)
{
    SAVE_CALLED("out.trc", {"tiny", 5, .flags = FUNCTION_SKIPPED});
    expect_gate("--fail-if 'calls>5'", 2, "only a lower bound");
    expect_gate("--fail-if 'calls>4'", 1, "breached by tiny");
    expect_gate("--diff out.trc --fail-if 'calls>+0%'", 2, "only a lower bound");

    struct trace_builder *builder = cli_letters();
    cli_play(builder, "a 10");
    builder_enter_untimed(builder, 2);
    builder_exit_untimed(builder);
    cli_play(builder, ".");
    cli_save(builder, "out.trc");
    expect_gate("--fail-if 'b:calls>1'", 0, NULL);
    expect_gate("--fail-if 'b:inclusive>5ns'", 2, "untimed");
    expect_gate("--fail-if 'b:p99>1ms'", 2, "untimed");
    expect_gate("--fail-if 'mean>1ms'", 0, "untimed");
}

Test(gate, an_incomplete_side_does_not_pass)
{
    save_script("whole.trc", "a 10 .");
    SAVE_RUNS("spoilt", "a 10 .", "a 10 .");
    cli_must("head -c -8 whole.trc > cut.trc && echo text > spoilt/3.trc && "
             "$ANALYZE cut.trc -o cut.json && $ANALYZE cut.trc -o cut.csv");
    static const char *const SOURCES[] = {"cut.trc --diff whole.trc", "whole.trc --diff cut.trc",
                                          "whole.trc --diff cut.json", "whole.trc --diff cut.csv",
                                          "spoilt --diff whole.trc"};
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        expect_gate(cli_text("%s --fail-if 'calls>+0%%'", SOURCES[i]), 1, "does not pass");
        expect_gate(cli_text("%s --strict", SOURCES[i]), 1, "--strict");
        cli_expect_document(SOURCES[i], "{'complete': false}");
    }
    expect_gate("whole.trc --diff spoilt --fail-if 'calls>+0%'", 2, "3.trc");
}

Test(gate, counts_over_repeated_runs)
{
    SAVE_RUNS("base", "a . a .", "a . a .", "a . a .");
    SAVE_RUNS("new", "a . a . a .", "a . a . a .", "a . a . a . a . a . a . a . a . a .");
    SAVE_RUNS("varying", "a .", "a . a . a .", "a . a . a . a .");
    expect_gate(SIDES "--fail-if 'calls>+0%'", 1, "calls 2 -> 3");
    expect_gate("varying --diff base --fail-if 'calls>+0%'", 0, "calls differ from run to run");
    expect_gate("varying --fail-if 'calls>3'", 1, "calls 4");
}

/* Five runs of a, in which b works and waits. Times are in microseconds. */
struct behaviour {
    unsigned work[5], waiting[5], callers_waiting[5], hook_ns[5];
};

static void save_behaviour(const char *folder, struct behaviour runs)
{
    cli_must(cli_text("mkdir -p %s", folder));
    for (size_t i = 0; i < 5; i++) {
        struct trace_builder *builder = cli_letters();
        builder->costs.inner = runs.hook_ns[i] * COST_UNITS_PER_TICK;
        cli_play(builder, cli_text("a 5000000 ~%u000 b %u000 ~%u000 . .", runs.callers_waiting[i],
                                   runs.work[i], runs.waiting[i]));
        cli_save(builder, cli_text("%s/%zu.trc", folder, i));
    }
}

#define STEADY .work = {10000, 10100, 9900, 10050, 9950}
#define A_QUARTER_MORE .work = {12500, 12600, 12400, 12550, 12450}

Test(gate, one_disturbed_run_neither_fails_nor_hides)
{
    save_behaviour("base", (struct behaviour){.work = {10000, 10100, 30000, 10050, 9950}});
    save_behaviour("new", (struct behaviour){.work = {10000, 90000, 9900, 10050, 9950}});
    expect_gate(SLOWER, 0, NULL);
    save_behaviour("new", (struct behaviour){A_QUARTER_MORE});
    expect_gate(SLOWER, 1, "breached by b");
}

Test(gate, preemption_neither_fails_nor_hides)
{
    save_behaviour("base", (struct behaviour){STEADY});
    save_behaviour("new", (struct behaviour){STEADY, .waiting = {9000, 9100, 9000, 9200, 9000},
                                             .callers_waiting = {5000, 4000, 5000, 4500, 5000}});
    expect_gate(SLOWER, 0, "within the noise");
    cli_must("rm -r base && mv new base");
    save_behaviour("new", (struct behaviour){A_QUARTER_MORE, .waiting = {0, 30000, 4000, 8000, 0},
                                             .callers_waiting = {0, 9000, 4000, 0, 4000}});
    expect_gate(SLOWER, 1, "or +2.50 ms apart from the machine's load and speed");
}

Test(gate, a_new_wait_is_a_regression)
{
    save_behaviour("base", (struct behaviour){STEADY});
    save_behaviour("new", (struct behaviour){STEADY, .waiting = {3000, 3100, 3000, 3200, 3000}});
    expect_gate(SLOWER, 1, "breached by b: inclusive 10.0 ms -> 13.0 ms");
    expect_gate(SIDES "--fail-if 'b:waiting>+1ms'", 1, "breached by b");
    expect_gate(SLOWER " --running", 0, NULL);
}

Test(gate, more_work_beside_a_long_sleep_is_not)
{
#define ASLEEP .waiting = {500000, 500000, 500000, 500000, 500000}
    save_behaviour("base", (struct behaviour){STEADY, ASLEEP});
    save_behaviour("new", (struct behaviour){A_QUARTER_MORE, ASLEEP});
    expect_gate(SLOWER, 0, NULL);
    expect_gate(SLOWER " --running", 1, "breached by b");
}

Test(gate, a_slower_machine_shows_in_the_hooks)
{
    save_behaviour("base", (struct behaviour){STEADY, .hook_ns = {20, 20, 20, 20, 20}});
    save_behaviour("new", (struct behaviour){A_QUARTER_MORE, .hook_ns = {25, 25, 25, 25, 25}});
    expect_gate(SIDES "--fail-if 'b:inclusive>+10%'", 0, "within the noise");
    save_behaviour("new", (struct behaviour){A_QUARTER_MORE, .hook_ns = {20, 20, 20, 20, 20}});
    expect_gate(SIDES "--fail-if 'b:inclusive>+10%'", 1, "breached by b");
}

Test(gate, a_few_microseconds_prove_nothing)
{
    save_behaviour("base", (struct behaviour){.work = {2, 2, 2, 2, 2}});
    save_behaviour("new", (struct behaviour){.work = {4, 4, 4, 4, 4}});
    expect_gate(SLOWER, 0, NULL);
    save_behaviour("new", (struct behaviour){.work = {200, 200, 200, 200, 200}});
    expect_gate(SLOWER, 1, "breached by b");
}

Test(gate, more_runs_are_not_offered_against_the_uncertainty_of_hooks)
{
    for (unsigned i = 0; i < 10; i++) {
        struct trace_builder *builder = cli_letters();
        builder->costs.inner = builder->costs.uncertainty = 600 * COST_UNITS_PER_TICK;
        for (int call = 0; call < 1000; call++)
            cli_play(builder, i < 5 ? "a 1000 ." : "a 1400 .");
        cli_must("mkdir -p base new");
        cli_save(builder, cli_text("%s/%u.trc", i < 5 ? "base" : "new", i));
    }
    expect_gate(SLOWER, 0, "--raw would tell");
    expect_gate(SLOWER " --raw", 1, "breached by a");
}

/* `command` has a space after each argument. */
static void save_started(const char *path, const char *command, uint64_t parent, unsigned calls)
{
    static uint64_t runs;
    char arguments[64];
    size_t bytes = 0;
    for (; command[bytes]; bytes++)
        arguments[bytes] = (char)(command[bytes] == ' ' ? '\0' : command[bytes]);
    struct trace_builder *builder = cli_letters();
    builder->process.arguments = (struct span){arguments, bytes};
    builder->process.run_id = builder->process.pid = 5000 + ++runs;
    builder->process.parent_pid = parent;
    while (calls--)
        cli_play(builder, "a 100 .");
    cli_must(cli_text("mkdir -p $(dirname %s)", path));
    cli_save(builder, path);
}

Test(gate, runs_on_different_inputs_are_no_noise)
{
    for (unsigned i = 0, calls = 1; i < 3; i++, calls *= 10) {
        const char *command = cli_text("app input%u ", i);
        save_started(cli_text("base/%u.trc", i), command, 1, calls);
        save_started(cli_text("new/%u.trc", i), command, 1, i == 2 ? 2 * calls : calls);
        save_started(cli_text("alike/%u.trc", i), command, 1, 50 + i);
    }
    expect_gate(SIDES "--fail-if 'calls>+0%'", 2, "new runs do not repeat each other");
    expect_gate("new --fail-if 'inclusive>2us'", 2, "from 1 to 200 calls");
    expect_gate("new --fail-if 'calls>200'", 0, NULL);
    expect_gate("alike --diff alike --fail-if 'inclusive>+10%'", 0, NULL);
}

/* With a step of 0 they have one runner. */
static void save_tests(const char *folder, uint64_t runner_step, unsigned most_calls)
{
    save_started(cli_text("%s/suite.a.trc", folder), "boxfort-worker ", 7, 1);
    save_started(cli_text("%s/suite.b.0.trc", folder), "boxfort-worker ", 7 + runner_step, 10);
    save_started(cli_text("%s/suite.b.1.trc", folder), "boxfort-worker ", 7 + 2 * runner_step,
                 most_calls);
}

Test(gate, profiles_of_tests_add_up)
{
    for (uint64_t runner_step = 0; runner_step < 2; runner_step++) {
        save_tests("base", runner_step, 100);
        save_tests("again", runner_step, 100);
        save_tests("new", runner_step, 101);
        expect_gate(SIDES "--fail-if 'calls>+0%'", 1, "calls 111 -> 112");
        cli_expect_document("base again --diff new", "{'runs': 2, 'base_runs': 1}");
        cli_must("$ANALYZE base again -o base.json");
        expect_gate("new --diff base.json --fail-if 'calls>+0%'", 1, "calls 111 -> 112");
    }
}

Test(gate, a_single_baseline_shows_plain_slowdowns)
{
    save_behaviour("base", (struct behaviour){STEADY});
    save_behaviour("twice", (struct behaviour){.work = {20000, 20200, 19800, 20100, 19900}});
    save_behaviour("asleep", (struct behaviour){STEADY, .waiting = {5060, 5110, 5080, 5200, 5070}});
    cli_must("$ANALYZE base/0.trc -o base.json");
    static const char *const SOURCES[] = {"twice",        "twice/0.trc",      "twice/[01].trc",
                                          "asleep/0.trc", "asleep/[012].trc", "asleep"};
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        expect_gate(cli_text("%s --diff base.json --fail-if 'inclusive>+10%%'", SOURCES[i]), 1,
                    "breached by b");
}
