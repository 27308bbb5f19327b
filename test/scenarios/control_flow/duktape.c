/* A real program: every call count in the Duktape interpreter, against gcov's from the same run. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(duktape);

#define DUKTAPE "/usr/share/duktape"
#define DRIVER TEST_SOURCE_DIR "/test/bench/workloads/duktape_main.c"

static void add_count(json_t *counts, const char *function, long long calls)
{
    calls += json_integer_value(json_object_get(counts, function));
    json_object_set_new(counts, function, json_integer(calls));
}

static void add_gcov_counts(json_t *counts, const char *data_file)
{
    json_t *document = json_loads(run_ok("gcov --json-format --stdout %s", data_file).out, 0, NULL);
    const json_t *files = member(document, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *functions = member(json_array_get(files, i), "functions");
        for (size_t j = 0; j < json_array_size(functions); j++) {
            const json_t *function = json_array_get(functions, j);
            add_count(counts, member_string(function, "name"),
                      member_integer(function, "execution_count"));
        }
    }
    json_decref(document);
}

static void compare_with_gcov(const char *environment)
{
    /* gcov misses a function that is always inlined, and the hooks one that opts out of them. */
    run_ok("gcc -O0 --coverage -finstrument-functions -Dalways_inline=unused "
           "-Dno_instrument_function=unused -I" DUKTAPE " -c " DRIVER " " DUKTAPE "/duktape.c");
    run_ok("gcc --coverage duktape_main.o duktape.o -lm " LINK_TRACE " -o program");
    expect_quiet(run("%s ./program 5", environment));
    verify("out.trc", "calls main 1\nended exit");

    json_t *counts = json_object();
    add_gcov_counts(counts, "duktape.gcda");
    add_gcov_counts(counts, "duktape_main.gcda");
    const json_t *by_function = report("out.trc --by-function");
    long long total = 0;
    int differences = 0;
    for (void *at = json_object_iter(counts); at && differences < 20;
         at = json_object_iter_next(counts, at)) {
        const char *function = json_object_iter_key(at);
        long long expected = json_integer_value(json_object_iter_value(at));
        long long calls = report_total(by_function, function, "calls");
        expect(calls == expected, "%s: %lld calls, and gcov has %lld", function, calls, expected);
        differences += calls != expected;
        total += expected;
    }
    expect(differences || total > 1000000, "gcov counted only %lld calls", total);
}

Test(duktape, counts_equal_gcov)
{
    compare_with_gcov("");
}

Test(duktape, counts_equal_gcov_counting_tiny)
{
    compare_with_gcov("TRACE_TINY=count");
}
