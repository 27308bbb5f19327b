/* trace-ctl start, stop, snapshot and top, which give orders to the process. */
#include "test/scenarios/harness/ctl_support.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

SCENARIO_SUITE(ctl_control);

/* In the last, `events` has gone on as `summary` by the time that the test looks. */
static const char *const MODES[] = {"TRACE_MODE=events", "TRACE_MODE=summary", "TRACE_MODE=ring",
                                    "TRACE_MAX_SIZE=64K"};

enum { MANY_STEPS = 2000000 };

static void expect_steps(const char *trace, long long calls)
{
    long long found = report_total(report("%s", trace), "step", "calls");
    expect(found == calls, "%s has %lld calls, not %lld", trace, found, calls);
}

static void expect_answer(const char *command, const char *words)
{
    struct outcome outcome = run_ok(CTL " %s", command);
    expect(text_has(outcome.out, words) && !outcome.err[0], "%s: %s%s", command, outcome.out,
           outcome.err);
}

Test(ctl_control, start_and_stop)
{
    build(SERVER, "");
    const char *const PAUSES[] = {"1", "dormant"};
    for (size_t i = 0; i < COUNT_OF(PAUSES); i++) {
        struct process server = server_start(text("TRACE_PAUSED=%s ./program", PAUSES[i]));
        server_step(&server, 1);
        expect_answer(text("stop %d", server.pid), "already");
        expect_answer(text("start %d", server.pid), "records");
        server_step(&server, 20);
        expect_answer("start out.trc", "already");
        expect_answer("stop out.trc", i ? "is dormant" : "is paused");
        server_step(&server, 300);
        expect_answer("start out.trc", "records");
        server_step(&server, 4000);
        server_finish(server);
        expect_steps("out.trc", 4020);
    }
}

Test(ctl_control, start_for_a_time)
{
    build(SERVER, "");
    struct process server = server_start("TRACE_PAUSED=1 ./program");
    expect_answer("start out.trc --for 1h", "records for");
    server_step(&server, 7);
    expect_answer("stop out.trc", "is paused");
    expect_answer("start out.trc --for 10ms", "records for 10");
    await_success(CTL " stacks out.trc --format json | grep -q '\"state\": \"paused\"'");
    server_step(&server, 100);
    server_finish(server);
    expect_steps("out.trc", 7);
}

Test(ctl_control, snapshot_in_every_mode)
{
    build(SERVER, "");
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        struct process server = server_start(text("%s ./program", MODES[i]));
        server_step(&server, MANY_STEPS);
        expect_quiet(run(CTL " snapshot %d -o first.trc", server.pid));
        server_step(&server, 5);
        expect_quiet(run(CTL " snapshot %d -o - > second.trc", server.pid));
        expect(file_count("out.*.trc") == 0, "a snapshot stays beside the trace");
        server_step(&server, 60);
        server_finish(server);
        expect_steps("first.trc", MANY_STEPS);
        expect_steps("second.trc", MANY_STEPS + 5);
        expect_steps("out.trc", MANY_STEPS + 65);
    }
}

Test(ctl_control, an_empty_snapshot_says_why)
{
    build(SERVER, "");
    struct process server = server_start("TRACE_PAUSED=dormant ./program");
    run_ok(CTL " snapshot out.trc -o empty.trc");
    const char *warnings = run_ok(STAGE "/bin/trace-analyze empty.trc").err;
    expect(text_has(warnings, "`trace-ctl start` begins recording"), "%s", warnings);
    server_finish(server);
}

Test(ctl_control, snapshot_names)
{
    build(SERVER, "");
    struct process server =
        server_start("mkdir a.b kept; TRACE_OUT=a.b/run TRACE_MODE=ring exec ./program");
    server_step(&server, 3);
    const char *name = run_ok(CTL " snapshot %d", server.pid).out;
    expect(strcmp(name,
                  text("%s/a.b/run.%d.snapshot-1.trc\n", get_current_dir_name(), server.pid)) == 0,
           "%s", name);
    expect_steps("a.b/run.*.snapshot-1.trc", 3);
    expect_quiet(run(CTL " snapshot a.b/run -o kept"));
    expect_steps("kept/run.*.snapshot-2.trc", 3);

    run_ok("ln -s a.b/run link && ln a.b/run.live hard");
    const char *const precious[] = {"a.b/run", "a.b/run.live", "link", "hard", "program"};
    for (size_t i = 0; i < COUNT_OF(precious); i++)
        expect_refusal(run(CTL " snapshot %d -o %s", server.pid, precious[i]), "would replace it");
    expect_refusal(run(CTL " snapshot %d -o no/such.trc", server.pid), "no such file");
    expect_refusal(run(CTL " snapshot %d -o /dev/full", server.pid), "the snapshot stays in");

    run_ok("mv a.b/run moved.trc");
    expect_quiet(run(CTL " snapshot %d -o after.trc", server.pid));
    expect_steps("after.trc", 3);
    server_finish(server);
}

Test(ctl_control, orders_at_the_same_time)
{
    build(SERVER, "");
    struct process server = server_start("TRACE_MODE=summary ./program");
    const char *names =
        run_ok("(for n in 1 2 3 4 5 6; do " CTL " snapshot out.trc & done; wait) | sort -u").out;
    expect(text_count_lines(names) == 6 && file_count("out.*.trc") == 6, "%s", names);
    server_finish(server);
}

struct tables {
    struct process top;
    FILE *out;
};

static json_t *next_table(const struct tables *tables)
{
    json_error_t error;
    json_t *table = json_loadf(tables->out, JSON_DISABLE_EOF_CHECK, &error);
    require(table, "top printed no table: %s", error.text);
    expect(!member_boolean(table, "sampled") && member_boolean(table, "complete"), "%s",
           json_text(table));
    return table;
}

/* Each call counts in one table, whenever the intervals happen to end. */
static void expect_new_steps(const struct tables *tables, const struct process *server,
                             long long calls, const char *mode)
{
    server_step(server, calls);
    long long found = 0;
    for (int i = 0; found < calls && i < 400; i++)
        found += report_total(next_table(tables), "step", "calls");
    /* The last call may end in the next table. */
    found += report_total(next_table(tables), "step", "calls");
    json_t *after = next_table(tables);
    expect(found == calls && !report_row(after, "function", "step"),
           "%s: %lld calls of %lld, and then %s", mode, found, calls, json_text(after));
    expect(report_total(after, "wait_for_work", "exclusive_ns") > 0 &&
               report_total(after, "wait_for_work", "calls") == 0,
           "%s: a call that began earlier has no time, or counts: %s", mode, json_text(after));
}

Test(ctl_control, top_is_exact_in_every_mode)
{
    build(SERVER, "");
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        struct process server = server_start(text("%s ./program workers", MODES[i]));
        server_step(&server, MANY_STEPS);
        run_ok(CTL " snapshot out.trc -o /dev/null");
        struct process top = process_start(CTL " top out.trc --interval 30ms --format json");
        struct tables tables = {top, fdopen(dup(top.out), "r")};
        expect(!report_row(next_table(&tables), "function", "step"), "%s: earlier calls count",
               MODES[i]);
        expect_new_steps(&tables, &server, 1234, MODES[i]);
        expect_new_steps(&tables, &server, 56, MODES[i]);
        server_finish(server);
        struct outcome outcome = process_finish(top);
        expect(outcome.status == 0 && text_has(outcome.err, "has ended"), "%s: %d: %s", MODES[i],
               outcome.status, outcome.err);
    }
}

Test(ctl_control, top_of_a_summary_does_not_count_threads_that_ended_earlier)
{
    build(SERVER, "");
    struct process server = server_start("TRACE_MODE=summary ./program workers visitors");
    await_success(CTL " top out.trc --interval 10ms --count 1 | grep -q ', 4 threads'");
    server_finish(server);
}

Test(ctl_control, top_samples_while_paused)
{
    build(SERVER, "");
    struct process server = server_start("TRACE_PAUSED=1 ./program spinner");
    const char *tables =
        run_ok(CTL " top out.trc --interval 20ms --count 2 > tables && cat tables").out;
    expect(text_count_lines(run_ok("grep 'paused: the last .* estimated from' tables").out) == 2 &&
               text_has(tables, "compute") && !strchr(tables, '\033'),
           "%s", tables);
    run_ok(CTL " start out.trc");
    tables = run_ok(CTL " top out.trc --interval 20ms --count 1").out;
    expect(text_has(tables, "exact") && !text_has(tables, "estimated") &&
               text_has(tables, "compute"),
           "%s", tables);
    server_finish(server);
}

Test(ctl_control, top_on_a_terminal)
{
    build(SERVER, "");
    struct process server = server_start("./program workers");
    const char *screen = run_ok("TERM=xterm NO_COLOR= script -qec '" CTL
                                " top out.trc --interval 10ms --count 2' /dev/null")
                             .out;
    const char *first = strstr(screen, "\033[H\033[J");
    expect(first && strstr(first + 1, "\033[H\033[J") && text_has(screen, "wait_for_work"), "%s",
           screen);

    struct process top = server_start(CTL " top out.trc --interval 10ms");
    kill(top.pid, SIGINT);
    server_finish(top);
    server_finish(server);
}
