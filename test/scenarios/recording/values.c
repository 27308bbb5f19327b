/* Arguments, results and call sites, from the program's registers to the views. */
#include "test/scenarios/harness/ctl_support.h"
#include "test/scenarios/harness/value_checks.h"

SCENARIO_SUITE(values);

#define PROGRAM "values/arguments.cc"
#define RUN CTL " run --values "

static void build_plainly(const char *compiler)
{
    run_ok("%s " PROGRAMS "/" PROGRAM " -o program", compiler);
}

static size_t row_count(const char *arguments)
{
    return json_array_size(member(report("out.trc %s", arguments), "rows"));
}

Test(values, come_from_the_debug_information_of_each_compiler)
{
    const char *const compilers[] = {"g++ -g -O2", "clang++ -g -O2", "g++ -gdwarf-4 -O0"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        build_plainly(compilers[i]);
        expect_quiet(run(RUN ARGUMENTS_WITH_VALUES " --values open -- ./program"));
        expect_arguments();
        expect_results();
        expect_row(report("out.trc --calls --include after_structs"), "after_structs",
                   "{'arguments': {'two': null, 'five': null, 'last': 41}}");
        expect_row(report("out.trc --calls --include open"), "open",
                   "{'arguments': {'path': 'no-such-file', 'flags': 0}, 'result': -1}");
    }
}

Test(values, work_in_a_linked_program_and_outlast_its_crash)
{
    build(PROGRAM, "flags -g");
    expect(run("TRACE_VALUES=" ARGUMENTS_WITH_VALUES " ./program crash").status < 0, "it lives");
    expect_arguments();
    expect_results();
    build_as(fentry_builds, PROGRAM, "flags -g");
    run_ok("TRACE_MODE=ring TRACE_VALUES=" ARGUMENTS_WITH_VALUES " ./program");
    expect_arguments();
    expect_row(report("out.trc --calls --include many"), "many", "{'result': 20}");
}

Test(values, can_be_spelled_out_and_are_never_recorded_unasked)
{
    build_plainly("g++ -O2");
    expect_one_line(run(RUN "reals -- ./program"), "reals has no debug information");
    expect_row(report("out.trc --calls --include reals"), "reals",
               "{'arguments': {}, 'result': null}");
    expect_quiet(run(RUN "'reals@double(float x, int y, double z)' -- ./program"));
    expect_row(report("out.trc --calls --include reals"), "reals",
               "{'arguments': {'x': 0.5, 'y': 2, 'z': -1e100}, 'result': -1e100}");
    expect_members(json_array_get(member(report("out.trc --info"), "rows"), 0),
                   "{'records': ['values']}");

    run_ok(CTL " run -- ./program");
    expect_members(json_array_get(member(report("out.trc --info"), "rows"), 0), "{'records': []}");
    expect(text_has(run(ANALYZE " --by-value x").err, "--by-value needs values"), "no advice");
    expect_refusal(run(RUN "'reals@double(widget w)' -- ./program"), "--values cannot take");
    expect_one_line(run(RUN "absent -- ./program"), "matches 'absent'");
}

Test(values, select_calls_and_reach_the_other_views)
{
    build_plainly("g++ -g -O2");
    run_ok(RUN ARGUMENTS_WITH_VALUES " -- ./program");
    expect(row_count("--calls --where 'size>4096'") == 10000 &&
               row_count("--calls --where 'size<=10' --where 'size != 9'") == 20000 &&
               row_count("--calls --where 'request->id>=8'") == 1 &&
               row_count("--calls --where 'good=a*'") == 1 &&
               row_count("--calls --where result=SELL") == 1 &&
               row_count("--calls --where f=0.5") == 1 &&
               row_count("--by-value size --where size=10") == 1 &&
               row_count("--by-value site --include follow") == 2,
           "--where selects the wrong calls");
    expect_row(report("out.trc --slowest sized --where size=5000 --top 3"), "sized",
               "{'arguments': {'size': 5000}}");
    const char *table = run_ok(ANALYZE " --slowest texts").out;
    expect(text_has(table, "good=\"a\\\"<b>\\x0a\""), "%s", table);
    run_ok(ANALYZE " --where 'good=*' -o texts.pftrace && grep -q arg_good texts.pftrace && "
                   "! grep -q arg_size texts.pftrace");

    const char *const refusals[][2] = {{"--by-value sise", "no function has a value 'sise'"},
                                       {"--calls --where sise=1", "no function has a value 'sise'"},
                                       {"--calls --where size", "--where cannot take 'size'"},
                                       {"--calls --where 'size>x'", "only numbers"},
                                       {"--where size=1", "--where selects single calls"}};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        struct outcome outcome = run(ANALYZE " %s", refusals[i][0]);
        expect(outcome.status == 2 && text_has(outcome.err, refusals[i][1]), "%s", outcome.err);
    }
    run_ok(RUN "sized --mode summary -- ./program");
    expect(text_has(run(ANALYZE " --by-value size").err, "is a summary"), "no explanation");
}
