/* Arguments, results and call sites, from the program's registers to the views. */
#include "test/scenarios/harness/ctl_support.h"
#include "test/scenarios/harness/value_checks.h"

#include <stdlib.h>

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

#define TYPED " -O2 " PROGRAMS "/values/typed.c "
#define SUBMIT "'submit@order->id,order->side,lots'"

static void expect_types(const char *command)
{
    expect_quiet(run("%s", command));
    const char *table = run_ok(ANALYZE " --calls --include 'submit*'").out;
    expect(text_has(table, "(order->id=7, order->side=SELL, lots=11)"), "%s: %s", command, table);
}

Test(values, come_from_compressed_and_separate_debug_information)
{
    run_ok("gcc -g" TYPED "-o whole");
    const char *const ways[] = {
        "objcopy --compress-debug-sections=zstd whole program",
        "objcopy --compress-debug-sections=zlib-gnu whole program",
        /* As Debian does it. */
        "cp whole one && cp whole two && dwz -m common one two && "
        "objcopy --only-keep-debug --compress-debug-sections=zlib one program.debug && "
        "objcopy -S --add-gnu-debuglink=program.debug whole program",
        "gcc -g -fdebug-types-section" TYPED "-o program",
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        expect_types(text("%s && " RUN SUBMIT " -- ./program", ways[i]));
}

Test(values, come_from_split_debug_information_of_the_same_build)
{
    const char *const ways[] = {
        "gcc -gdwarf-4 -gsplit-dwarf -gz" TYPED "-o program && cp program-typed.dwo stale",
        "clang -g -gsplit-dwarf -c" TYPED "&& clang typed.o -o program && "
        "llvm-dwp -e program -o program.dwp && rm typed.dwo",
        "gcc -g -gsplit-dwarf" TYPED "-o program",
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        expect_types(text("%s && " RUN SUBMIT " -- ./program", ways[i]));
    expect_one_line(run("mv stale program-typed.dwo && " RUN "negate -- ./program"),
                    "negate has no debug information");
}

Test(values, work_in_a_static_program)
{
    const char *const links[] = {"-static", "-static-pie"};
    run_ok("gcc -g -fPIE -finstrument-functions -c" TYPED);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        run_ok("gcc %s typed.o -L" STAGE "/lib -ltrace -o program", links[i]);
        expect_types("TRACE_WATCH=allocations,locks,io TRACE_VALUES='*;'" SUBMIT " ./program");
        expect_row(report("out.trc --by-value result --where wide=3"), "negate",
                   "{'value': -7, 'calls': 500}");
        expect_row(report("out.trc --allocations"), "main", "{'allocations': 1}");
        expect_members(json_array_get(member(report("out.trc --io"), "rows"), 0), "{'bytes': 6}");
    }
}

Test(values, stay_with_their_calls_among_signals)
{
    run_ok("gcc -g" TYPED "-o program");
    char *counts = (char *)run_ok(RUN "negate -- ./program signals").out;
    long calls = strtol(counts, &counts, 10), handled = strtol(counts, NULL, 10);
    const json_t *rows = member(report("out.trc --by-value wide"), "rows");
    size_t i;
    const json_t *row;
    long long known = 0;
    json_array_foreach(rows, i, row)
    {
        long long value = json_integer_value(json_object_get(row, "value"));
        long long count = json_integer_value(member(row, "calls"));
        expect(value == 7 ? count == handled : value == 3 || value == -5000000000 || !value, "%s",
               json_text(row));
        known += value ? count : 0;
    }
    /* A handler that comes between a call's arguments and its entry makes those unknown. */
    expect(known >= 2 * calls && known <= 2 * calls + handled, "%lld calls have values", known);
    expect(!row_count("--calls --where wide=3 --where result!=-7") &&
               !row_count("--calls --where 'wide<0' --where result!=5000000001") &&
               row_count("--calls --where 'wide<0' --where narrow=-1 --top 1"),
           "a call has another's values");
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
