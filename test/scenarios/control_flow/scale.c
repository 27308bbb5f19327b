/* Many threads, frames, functions and calls. */
#include "test/scenarios/harness/scenario.h"

#include <stdlib.h>
#include <string.h>

SCENARIO_SUITE(scale);

SCENARIO(scale, deep_recursion, "scale/deep_recursion.c", usual_builds)
SCENARIO(scale, threads_churn, "scale/threads_churn.c", one_build)

#define BUSY "scale/busy_threads.c"
#define TIMED "environment TRACE_TINY=time"
#define KILLED "flags -DKILLED\nstatus -9\nended abrupt\n"

SCENARIO_ONCE(scale, busy_threads, BUSY, one_build, "")
SCENARIO_ONCE(scale, busy_threads_keep_vector_registers, BUSY, fentry_builds, TIMED)
SCENARIO_ONCE(scale, busy_threads_killed, BUSY, one_build, KILLED TIMED)
SCENARIO_ONCE(scale, busy_threads_killed_in_a_summary, BUSY, one_build,
              KILLED "environment TRACE_MODE=summary")
SCENARIO_ONCE(scale, busy_threads_in_a_summary, BUSY, one_build, TIMED " TRACE_MODE=summary")
SCENARIO_ONCE(scale, busy_threads_in_a_flight_recorder, BUSY, one_build,
              "environment TRACE_MODE=ring TRACE_RING_SIZE=1G")

Test(scale, threads_waiting)
{
    scenario("scale/threads_waiting.c", one_build, "");
    long traced_kib = strtol(file_read("memory"), NULL, 10);
    long untraced_kib = strtol(file_read(text("../untraced-%s/memory", one_build->name)), NULL, 10);
    expect(traced_kib - untraced_kib <= 16L * 11000,
           "%ld KiB resident, and %ld untraced: over 16 KiB a thread", traced_kib, untraced_kib);
}

Test(scale, many_functions)
{
    build("scale/many_functions.c", "");
    expect_quiet(run("./program"));
    const json_t *rows = member(report("out.trc --by-function"), "rows");
    expect(json_array_size(rows) == 100001, "%zu functions, not 100001", json_array_size(rows));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = member_string(row, "function");
        long calls = strcmp(name, "main") == 0 ? 1 : 1 + strtol(name + 1, NULL, 10) % 3;
        require(member_integer(row, "calls") == calls, "not %ld calls: %s", calls, json_text(row));
    }
}

Test(scale, more_calls_than_32_bits_hold)
{
    if (!getenv("SLOW"))
        skip("it takes minutes and a few GB of disk; set SLOW=1");
    build("output/work.c", "");
    struct process process = process_start("./program 4300000000");
    process.limit_s = 1800;
    expect_quiet(process_finish(process));
    verify("out.trc", "calls work 4300000000");
}
