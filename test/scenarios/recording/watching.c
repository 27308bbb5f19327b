/* Allocations, waits for locks and I/O, from the C library's functions to views, exports and gates.
 */
#include "test/scenarios/harness/ctl_support.h"
#include "test/scenarios/harness/value_checks.h"

#include <stdlib.h>

SCENARIO_SUITE(watching);

#define WATCH CTL " run --watch "

static void build_plainly(const char *name, const char *flags)
{
    run_ok("%s -O2 -pthread " PROGRAMS "/values/%s %s -o program",
           text_has(name, ".cc") ? "g++" : "gcc", name, flags);
}

static void expect_all_allocations(const char *trace)
{
    expect_allocations(trace);
    expect_row(report("%s --allocations", trace), "map",
               "{'allocations': 2, 'allocated_bytes': 8704, 'live_bytes': 0, 'peak_bytes': 8704}");
    expect_row(report("%s --allocations", trace), "trim",
               "{'allocations': 2, 'live_bytes': 20480, 'peak_bytes': 32768}");
}

Test(watching, allocations_are_the_same_in_each_mode)
{
    build_plainly("allocations.cc", "");
    for (char **mode = text_split("summary ring events", " "); *mode; mode++) {
        expect_quiet(run(WATCH "allocations --mode %s -- ./program", *mode));
        expect_all_allocations("out.trc");
    }
    run_ok(ANALYZE " --format summary -o small.trc");
    expect_all_allocations("small.trc");
    expect_row(report("out.trc --allocations --focus leak_through"), "leak",
               "{'allocated_bytes': 40}");
    expect_row(report("small.trc --allocations --exclude leak"), "leak_through",
               "{'allocated_bytes': 40}");
    const json_t *paths = report("out.trc --allocations --by-path");
    expect_row(paths, "leak_through", "{'allocations': 0, 'inclusive_allocated_bytes': 40}");
    expect_row(paths, "leak", "{'depth': 2, 'live_bytes': 1000}");
    const char *folded = run_ok(ANALYZE " --allocations --format folded").out;
    expect(text_has(folded, "main;leak_through;leak 40\n"), "%s", folded);
    run_ok(ANALYZE " --allocations -o bytes.pprof && zcat <bytes.pprof | grep -q inuse_space");
    expect(text_has(run(ANALYZE " --locks").err, "--watch locks"), "there is no advice");
    expect_refusal(run(WATCH "memory -- ./program"), "--watch takes any of");
}

Test(watching, allocations_are_found_in_an_attached_process)
{
    build_plainly("allocations.cc", "");
    struct process program = server_start("./program wait");
    run_ok(CTL " attach %d --watch allocations --values 'leak@void(size_t n)'", program.pid);
    server_finish(program);
    expect_all_allocations("out.trc");
    expect_row(report("out.trc --calls --include leak"), "leak", "{'arguments': {'n': 500}}");
}

Test(watching, a_free_during_a_pause_is_told_of)
{
    build("values/paused.c", "");
    expect_one_line(run("TRACE_WATCH=allocations ./program && " ANALYZE " --allocations"),
                    "may count some as live");
}

Test(watching, gates_and_captures_count_allocations)
{
    build("values/allocations.cc", "");
    run_ok("TRACE_WATCH=allocations ./program && " ANALYZE " -o base.json");
    run_ok(ANALYZE " --fail-if 'churn:allocations>1000' --diff base.json --fail-if 'bytes>+0%%'");
    expect(run(ANALYZE " --fail-if 'churn:allocations>999'").status == 1, "the rule holds");
    struct outcome outcome = run("MORE=1 TRACE_WATCH=allocations ./program && " ANALYZE
                                 " --diff base.json --fail-if 'leak_through:bytes>+0%%'");
    expect(outcome.status == 1 && text_has(text("%s%s", outcome.out, outcome.err), "40 -> 42"),
           "%s%s", outcome.out, outcome.err);
    expect(run("./program && " ANALYZE " --fail-if 'allocations>0'").status, "it passed unseen");

    build("values/captured.c", "");
    expect_quiet(run("TRACE_WATCH=allocations ./program"));
    expect_quiet(run("TRACE_WATCH=allocations TRACE_MODE=off ./program"));
    expect(text_has(run("./program").out, "TRACE_WATCH=allocations"), "there is no advice");
}

Test(watching, a_wait_for_a_lock_has_its_holder)
{
    build_plainly("locks.cc", "");
    for (char **mode = text_split("summary events", " "); *mode; mode++) {
        long long own_ns =
            strtoll(run_ok(WATCH "locks --mode %s -- ./program", *mode).out, NULL, 10);
        const json_t *locks = report("out.trc --locks");
        expect_row(locks, "post", "{'lock': 'ledger_lock', 'holder': 'audit', 'waits': 1}");
        expect_row(locks, "look_up", "{'lock': 'table_lock', 'holder': 'rewrite'}");
        expect_row(locks, "update", "{'lock': 'table_lock', 'holder': 'scan'}");
        expect(!report_row(locks, "function", "idle"), "a condition counts as contention");
        long long ns = report_total(locks, "post", "waiting_ns");
        expect(ns > 0 && ns <= own_ns + own_ns / 100, "%lld ns, but %lld by its own clock", ns,
               own_ns);
    }
    expect_row(report("out.trc --slowest post"), "post",
               "{'lock': 'ledger_lock', 'holder': 'audit', 'holder_thread': 'auditor'}");
    const char *table = run_ok(ANALYZE " --slowest post").out;
    expect(text_has(table, "for ledger_lock, held by audit on auditor"), "%s", table);

    struct process stuck = server_start(WATCH "locks -- ./program deadlock");
    await_success(CTL
                  " stacks %d 2>&1 | grep 'deadlock: thread .* ledger_lock' | grep -q idle_lock",
                  stuck.pid);
    server_finish(stuck);
}

Test(watching, io_is_by_file_and_socket)
{
    build_plainly("io.c", "");
    for (char **mode = text_split("summary events", " "); *mode; mode++) {
        const char *peer = run_ok(WATCH "io --mode %s -- ./program", *mode).out;
        const json_t *io = report("out.trc --io");
        expect_files_read_and_written(io);
        expect_row(io, "fail", "{'target': 'descriptor 999', 'operations': 1, 'bytes': 0}");
        expect_row(io, "talk", "{'operations': 1, 'bytes': 300}");
        expect(text_has(member_string(report_row(io, "function", "talk"), "target"), peer), "%s",
               json_text(io));
    }
}
