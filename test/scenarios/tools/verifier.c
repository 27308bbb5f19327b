/* The harness's own checks must be able to fail, or the scenarios would prove nothing. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(verifier);

static json_t *by_function, *by_path;

/* The program has app::outer, app::middle and leaf, and its plugin has plugin_run and plugin_work.
 */
static void trace_program(void)
{
    build("filters/layers.cc", "");
    expect_quiet(run("TRACE_EXCLUDE='app::middle;plugin_work' ./program"));
    by_function = report("out.trc --by-function");
    by_path = report("out.trc --by-path");
}

/* A `fault` of NULL expects the directive to be met. */
static void expect_fault(const char *directive, const char *fault)
{
    struct directives directives = {0};
    directives_add(&directives, directive);
    const char *found = verify_reports(by_function, by_path, &directives);
    expect(fault ? text_has(found, fault) : !*found, "`%s` should give \"%s\", but gives \"%s\"",
           directive, fault ? fault : "", found);
}

Test(verifier, directives_that_are_not_met)
{
    trace_program();
    expect_fault("calls app::middle 0\ncalls plugin_work 0\nnever leaf;app::middle", NULL);
    expect_fault("calls app::midle 0", "no function app::midle");
    expect_fault("calls middle 0", "no function middle");
    expect_fault("calls plugin 0", "no function plugin");
    expect_fault("never leaf;mian", "no function mian");
    expect_fault("path main 1\npath main;laef 0", "no function laef");

    expect_fault("calls leaf 0", "leaf: 60 calls, not 0");
    expect_fault("never main;leaf", "main;leaf: 60 calls, not 0");
    expect_fault("path main 2", "main: 1 calls, not 2");
    expect_fault("range leaf calls 1 59", "not from 1 to 59");
    expect_fault("ended abrupt", "ended is exit");
    expect_fault("only main", "leaf is in the trace");
    expect_fault("only mian", "mian has no row");
}

Test(verifier, times_that_are_null_missing_or_negative)
{
    trace_program();
    static const char *const fields[] = {"exclusive_net_ns", "inclusive_net_ns", "waiting_ns"};
    json_t *row = report_row(by_function, "function", "leaf");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        json_t *real = json_incref(member(row, fields[i]));
        json_object_set_new(row, fields[i], json_null());
        expect_fault("calls main 1", "impossible times");
        json_object_set_new(row, fields[i], json_integer(-1));
        expect_fault("calls main 1", "impossible times");
        json_object_del(row, fields[i]);
        expect_fault("calls main 1", "impossible times");
        json_object_set_new(row, fields[i], real);
        expect_fault("calls main 1", NULL);
    }
}
