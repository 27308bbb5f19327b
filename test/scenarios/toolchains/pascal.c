/* The installed Pascal unit, under Free Pascal. Threads and exceptions are in the example. */
#include "test/scenarios/harness/scenario.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

SCENARIO_SUITE(pascal);

#define LINK "-Fl" STAGE "/lib -k-rpath=" STAGE "/lib"

static void build_control(const char *options)
{
    const char *compiler = getenv("TEST_FPC");
    if (!compiler)
        skip("Free Pascal was not found");
    run_ok("%s -Sewn -Fu" STAGE "/share/trace/pascal -FE. %s " PROGRAMS "/pascal/control.pas",
           compiler, options);
}

static struct outcome run_control(const char *ending)
{
    return run("LC_ALL=C.UTF-8 TRACE_PAUSED=1 ./control %s", ending);
}

static void expect_calls(const char *selection, const char *zone, long long calls)
{
    long long found = report_total(report("out.trc %s", selection), zone, "calls");
    expect(found == calls, "%s has %lld calls under %s, not %lld", zone, found, selection, calls);
}

Test(pascal, zones_labels_pauses_and_snapshots)
{
    build_control(LINK);
    struct outcome outcome = run_control("");
    expect(outcome.status == 0 && strcmp(outcome.out, text("0 0 %d\n", ENOENT)) == 0,
           "status %d, and the snapshots gave %s", outcome.status, outcome.out);
    verify("out.trc",
           "only first;bytes-é𝒳;wide-é𝒳;both;one;none;last\ncalls first 1\ncalls bytes-é𝒳 1\n"
           "calls wide-é𝒳 1\ncalls last 1\nended exit");
    expect_calls("", "first", 1);
    expect(report_total(report("first.snapshot"), "first", "calls") == 1, "the snapshot is empty");
    expect(file_count("out.*.snapshot-*.trc") == 1, "no snapshot lies beside the trace");

    expect_calls("--label a=set", "both", 1);
    expect_calls("--label a=set", "one", 0);
    expect_calls("--label b=set", "one", 1);
    expect_calls("--label b=set", "none", 0);
}

Test(pascal, halt_and_an_unhandled_exception_end_the_trace_cleanly)
{
    static const struct {
        const char *name;
        int status;
    } endings[] = {{"halt", 3}, {"raise", 217}};
    build_control(LINK);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        int status = run_control(endings[i].name).status;
        expect(status == endings[i].status, "%s: status %d", endings[i].name, status);
        verify("out.trc", "calls last 1\nended exit");
        expect(!file_exists("out.trc.live"), "%s left the live file", endings[i].name);
    }
}

Test(pascal, disabled_it_needs_no_library)
{
    build_control("-dTRACE_DISABLE");
    expect_quiet(run_control(""));
    expect(!file_exists("out.trc"), "there is a trace");
}
