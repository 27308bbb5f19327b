/* All running time has a row. The programs use known amounts of CPU time, so the bounds hold on a
 * busy machine too. */
#include "test/scenarios/harness/scenario.h"

#include <stdlib.h>

SCENARIO_SUITE(outside);

#define PROGRAM "times/outside.c"
#define OUTSIDE "(outside traced functions)"
#define MS 1000000LL

static long long running_ns(const json_t *row)
{
    return member_integer(row, "exclusive_net_ns") - member_integer(row, "waiting_ns");
}

static long long all_running_ns(const json_t *document)
{
    long long sum_ns = 0;
    const json_t *rows = member(document, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum_ns += running_ns(json_array_get(rows, i));
    return sum_ns;
}

/* Starting threads, sleeping and reading clocks take some time beside what a program burns. */
static void expect_running(const json_t *document, const char *key, const char *name, long long ms)
{
    const json_t *row = report_row(document, key, name);
    require(row, "%s has no row: %s", name, json_text(document));
    expect(running_ns(row) >= ms * MS * 95 / 100 && running_ns(row) <= ms * MS * 5 / 4,
           "it should have run for %lld ms: %s", ms, json_text(row));
}

static void expect_shares(const char *arguments)
{
    const json_t *document = report("%s --by-function", arguments);
    expect_running(document, "function", OUTSIDE, 400);
    expect_running(document, "function", "work", 200);
}

Test(outside, rows_add_up_to_the_cpu_time_in_each_mode)
{
    build(PROGRAM, "");
    for (char **mode = text_split("events summary ring", " "); *mode; mode++) {
        long long cpu_ns = strtoll(run_ok("TRACE_MODE=%s ./program", *mode).out, NULL, 10);
        expect_shares("out.trc");
        long long rows_ns = all_running_ns(report("out.trc --by-function"));
        expect(rows_ns <= cpu_ns && rows_ns >= cpu_ns * 95 / 100,
               "%s: the rows have %lld ns of %lld", *mode, rows_ns, cpu_ns);
    }
}

/* The program reads its clocks a moment before it ends. */
Test(outside, very_short_waits_do_not_pass_for_running)
{
    build("times/handovers.c", "");
    for (char **mode = text_split("events summary", " "); *mode; mode++) {
        long long cpu_ns = strtoll(run_ok("TRACE_MODE=%s ./program", *mode).out, NULL, 10);
        long long rows_ns = all_running_ns(report("out.trc --by-function"));
        expect(rows_ns <= cpu_ns + cpu_ns / 100 && rows_ns >= cpu_ns / 2,
               "%s: the rows have %lld ns of %lld", *mode, rows_ns, cpu_ns);
    }
}

Test(outside, each_thread_has_its_own_part)
{
    build(PROGRAM, "");
    run_ok("./program");
    expect_running(report("out.trc --thread third-party --by-function"), "function", OUTSIDE, 100);
    expect_running(report("out.trc --thread loop --by-function"), "function", OUTSIDE, 200);
}

Test(outside, a_pause_is_left_out)
{
    build(PROGRAM, "");
    for (char **paused = text_split("0 1 dormant", " "); *paused; paused++) {
        run_ok("TRACE_PAUSED=%s ./program pause", *paused);
        expect_shares("out.trc");
    }
}

Test(outside, a_window_has_only_its_own_time)
{
    build(PROGRAM, "");
    run_ok("./program window");
    const json_t *call = json_array_get(member(report("out.trc --slowest marker"), "rows"), 0);
    long long moment_ns = member_integer(call, "start_ns");
    expect_shares(text("out.trc --from %lldns", moment_ns));
    expect_running(report("out.trc --to %lldns --by-function", moment_ns), "function", OUTSIDE,
                   300);
}

Test(outside, a_ring_has_only_the_time_of_its_events)
{
    build(PROGRAM, "");
    run_ok("TRACE_MODE=ring TRACE_RING_SIZE=256K TRACE_TINY=time ./program flood");
    require(text_has(report_warnings(report("out.trc")), "overwritten"), "the ring kept all");
    expect_shares("out.trc");
}

Test(outside, a_snapshot_and_a_killed_process_have_the_row)
{
    build(PROGRAM, "");
    for (char **mode = text_split("events summary ring", " "); *mode; mode++) {
        expect(run("TRACE_MODE=%s ./program kill", *mode).status == -9, "it was not killed");
        expect_shares("snapshot.trc");
        expect_shares("out.trc");
    }
}

static void expect_regions_in_their_functions(void)
{
    const json_t *document = report("out.trc --by-function");
    const char *functions = "in_static_loop in_dynamic_loop in_guided_loop in_runtime_loop "
                            "in_monotonic_loop in_region in_sections in_reduction";
    for (char **name = text_split(functions, " "); *name; name++) {
        expect_running(document, "function", *name, 40);
        expect(report_total(document, *name, "calls") == 1, "%s should have one call", *name);
    }
}

Test(outside, an_openmp_team_runs_in_the_function_that_started_it)
{
    scenario("times/openmp.c", one_build, "path in_region 1\npath in_region;step 2\npath step 14");
    expect_regions_in_their_functions();
}

Test(outside, so_does_a_team_of_a_program_that_is_bound_at_once)
{
    scenario("times/openmp.c", one_build, "libraries -Wl,-z,now,--as-needed");
    expect_regions_in_their_functions();
}
