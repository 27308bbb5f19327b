/* Functions that are excluded, or skipped as tiny, lose their hook calls while threads run them. */
#include "harness/scenario.h"

#include <stdlib.h>
#include <string.h>

SCENARIO_SUITE(patching);

/* What filters/patched.c prints. */
struct sites {
    long calls, jumps, rounds;
};

static struct sites run_patched(const char *environment, const char *argument)
{
    char *rest = run_ok("%s ./program %s", environment, argument).out;
    struct sites sites;
    sites.calls = strtol(rest, &rest, 10);
    sites.jumps = strtol(rest, &rest, 10);
    sites.rounds = strtol(rest, &rest, 10);
    return sites;
}

/* The run with no setting shows that the program can see the sites at all. */
static void build_and_find_sites(const struct variant *variant)
{
    struct program program = program_load("filters/patched.c", "");
    scratch_enter(variant->name);
    build_traced(&program, variant);
    struct sites sites = run_patched("", "");
    require(sites.calls + sites.jumps == 4, "%ld calls and %ld jumps in two functions", sites.calls,
            sites.jumps);
    if (strcmp(variant->name, "gcc-O2") == 0)
        require(sites.jumps > 0, "no exit hook is tail-called");
}

static void expect_none_left(struct sites sites)
{
    expect(sites.calls + sites.jumps == 0, "%ld calls of hooks and %ld jumps to them are left",
           sites.calls, sites.jumps);
}

static void verify_excluded(struct sites sites)
{
    verify("out.trc", text("calls noisy_void 0\ncalls noisy_value 0\npath make_calls %ld\npath "
                           "make_calls;kept %ld",
                           sites.rounds, sites.rounds));
}

Test(patching, excluded_functions)
{
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        build_and_find_sites(variant);
        for (int attempt = 0; attempt < 5; attempt++) {
            struct sites sites = run_patched("TRACE_EXCLUDE='noisy_*'", "await");
            expect_none_left(sites);
            verify_excluded(sites);
            if (sites.calls + sites.jumps > 0)
                break;
        }
    }
}

Test(patching, skipped_functions)
{
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        build_and_find_sites(variant);
        expect_none_left(run_patched("TRACE_TINY=skip TRACE_TINY_TIME=5us", "await"));
        verify("out.trc", "calls main 1\ncalls worker 2\nnever noisy_void;noisy_value\n"
                          "never noisy_value;noisy_void\nnever noisy_void;make_calls\nnever "
                          "noisy_value;make_calls");
    }
}

Test(patching, filters_in_the_hook_where_code_cannot_be_written)
{
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        build_and_find_sites(variant);
        struct sites sites = run_patched("TRACE_PATCH=0 TRACE_EXCLUDE='noisy_*'", "");
        expect(sites.calls + sites.jumps == 4, "code was written all the same");
        verify_excluded(sites);
        const char *warnings = report_warnings(report("out.trc"));
        expect(text_has(warnings, "patch"), "no note says that hooks were not patched:\n%s",
               warnings);
    }
}
