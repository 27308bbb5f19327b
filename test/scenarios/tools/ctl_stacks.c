/* trace-ctl stacks and sample, which read the threads' frames while the process runs. */
#include "test/scenarios/harness/ctl_support.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/format/live.h"

SCENARIO_SUITE(ctl_stacks);

static const char *const WAYS[] = {"TRACE_MODE=events", "TRACE_MODE=summary", "TRACE_MODE=ring",
                                   "TRACE_PAUSED=1", "TRACE_TINY=count"};

/* A thread says that it is in place just before it goes to sleep. */
static void await_sleepers(const struct process *server, int running)
{
    await_success("test $(grep -l '^State:.R' /proc/%d/task/*/status | xargs -r grep -L "
                  "trace-writer | wc -l) = %d",
                  server->pid, running);
}

Test(ctl_stacks, every_thread_in_every_mode)
{
    build(SERVER, "");
    for (size_t i = 0; i < COUNT_OF(WAYS); i++) {
        struct process server =
            server_start(text("%s ./program workers deadlock plain spinner", WAYS[i]));
        await_sleepers(&server, 1);
        json_t *stacks = json_of(CTL " stacks %d", server.pid), *rows = member(stacks, "rows");
        expect_threads(stacks, "worker;wait_for_work", 3, "worker");
        expect_threads(stacks, "deposit", 1, "deposit");
        expect_threads(stacks, "withdraw", 1, "withdraw");
        expect_threads(stacks, "main;serve", 1, "program");
        expect_threads(stacks, "", 1, "plain) R (");
        expect(json_array_size(rows) == 6 &&
                   json_array_get(rows, 0) == stack_row(stacks, "spinner;compute") &&
                   member_integer(json_array_get(rows, 0), "running") == 1 &&
                   member_integer(stack_row(stacks, ""), "running") == 0 &&
                   !report_warnings(stacks)[0],
               "%s: %s", WAYS[i], json_text(stacks));
        server_finish(server);
    }
}

Test(ctl_stacks, every_hook)
{
    struct program program = program_load(SERVER, "");
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scratch_enter(variant->name);
        build_traced(&program, variant);
        struct process server = server_start("./program workers");
        expect_threads(json_of(CTL " stacks out.trc"), "worker;wait_for_work", 3, "worker");
        server_finish(server);
    }
}

Test(ctl_stacks, table)
{
    build(SERVER, "");
    struct process server = server_start("./program crowd diver spinner");
    await_sleepers(&server, 1);
    const char *table = run_ok(CTL " stacks %d", server.pid).out;
    char **lines = text_split(table, "\n");
    expect(text_has(lines[0], "1 thread: spinner [") && text_has(lines[0], "(running)") &&
               text_has(lines[1], "#0 compute  server.c:") &&
               text_has(lines[3], "2,000 threads: worker") && text_has(table, "999 more times"),
           "%s", table);
    server_finish(server);
}

Test(ctl_stacks, names_labels_and_zones)
{
    build(SERVER, "flags -DCONTEXT");
    struct process server = server_start("TRACE_PAUSED=1 ./program clerks");
    await_sleepers(&server, 0);
    const char *table = run_ok(CTL " stacks %d", server.pid).out;
    expect(text_has(table, "2 threads: a clerk with a name too long for the kernel [") &&
               text_has(table, "kind=buy") && text_has(table, "kind=sell") &&
               text_has(table, "#1 at the \\x1b[31mcounter") && !strchr(table, '\033'),
           "%s", table);
    json_t *row =
        stack_row(json_of(CTL " stacks out.trc"), "clerk;at the \033[31mcounter;wait_for_work");
    expect(text_has(json_text(member(row, "labels")), "buy"), "%s", json_text(row));

    run_ok(CTL " sample out.trc --for 20ms -o samples.trc");
    long long buy_ns =
        report_total(report("samples.trc --label kind=buy"), "clerk", "inclusive_ns");
    long long sell_ns =
        report_total(report("samples.trc --label kind=sell"), "clerk", "inclusive_ns");
    expect(sell_ns > 0 && buy_ns == 2 * sell_ns, "buy has %lld ns, and sell %lld", buy_ns, sell_ns);
    server_finish(server);
}

Test(ctl_stacks, dormant)
{
    build(SERVER, "");
    struct process server = server_start("TRACE_PAUSED=dormant ./program workers");
    const char *advice = text("trace-ctl start %d", server.pid);
    expect_refusal(run(CTL " stacks %d", server.pid), advice);
    expect_refusal(run(CTL " sample %d", server.pid), advice);
    expect_refusal(run(CTL " top %d", server.pid), advice);

    run_ok(CTL " start out.trc");
    expect_threads(json_of(CTL " stacks out.trc"), "(missing frames)", 4, "program");
    server_finish(server);
}

Test(ctl_stacks, frames_from_an_earlier_arming_do_not_show)
{
    build(SERVER, "");
    struct process server = server_start("TRACE_PAUSED=dormant ./program");
    run_ok(CTL " start out.trc");
    server_step(&server, -1);
    stack_row(json_of(CTL " stacks out.trc"), "(missing frames);serve");
    run_ok(CTL " stop out.trc");
    server_step(&server, -2);
    run_ok(CTL " start out.trc");
    expect_threads(json_of(CTL " stacks out.trc"), "(missing frames)", 1, "program");
    server_finish(server);
}

Test(ctl_stacks, sample_writes_estimates)
{
    build(SERVER, "");
    struct process server = server_start("TRACE_PAUSED=1 ./program workers deadlock spinner");
    await_sleepers(&server, 1);
    struct outcome outcome = run_ok(CTL " sample %d --for 100ms --rate 200 -o all.trc", server.pid);
    expect(!outcome.out[0] && text_has(outcome.err, "a second, of 200 asked for"), "%s",
           outcome.err);
    long samples = strtol(outcome.err + strlen("trace-ctl: took "), NULL, 10);
    expect(samples >= 1 && samples <= 20, "%s", outcome.err);

    json_t *all = report("all.trc");
    long long ns = report_total(all, "compute", "exclusive_ns");
    expect(member_boolean(all, "sampled") && ns > 99000000 &&
               json_is_null(member(report_row(all, "function", "compute"), "calls")) &&
               report_total(all, "compute", "waiting_ns") == 0 &&
               report_total(all, "wait_for_work", "exclusive_ns") == 3 * ns &&
               report_total(all, "wait_for_work", "waiting_ns") == 3 * ns &&
               report_total(all, "worker", "inclusive_ns") == 3 * ns &&
               report_total(all, "deposit", "waiting_ns") == ns,
           "%s", json_text(all));

    run_ok(CTL " sample %d --for 20ms --running -o running.trc", server.pid);
    json_t *running = report("running.trc");
    expect(json_array_size(member(running, "rows")) == 2 &&
               report_total(running, "compute", "exclusive_ns") > 0,
           "%s", json_text(running));
    expect(report_total(report("all.trc running.trc"), "compute", "exclusive_ns") ==
               ns + report_total(running, "compute", "exclusive_ns"),
           "two samplings of one process do not add up");

    const char *table = run_ok(CTL " sample %d --for 10ms", server.pid).out;
    expect(text_has(table, "estimated") && text_has(table, "wait_for_work"), "%s", table);
    expect_refusal(run(CTL " sample %d -o out.trc", server.pid), "would replace it");
    expect_refusal(run(CTL " sample %d -o out.trc.live", server.pid), "would replace it");
    expect_refusal(run(CTL " sample %d -o no/such.trc", server.pid), "no such file");
    server_finish(server);
}

/* Whether the sampler has had its first look shows in its having gone to sleep. */
static struct process start_sampling(const char *target, const char *output)
{
    struct process sampler = process_start(text(CTL " sample %s --for 1h -o %s", target, output));
    await_success("grep -q 'trace-ctl) S' /proc/%d/stat && grep -qs live /proc/%d/maps",
                  sampler.pid, sampler.pid);
    return sampler;
}

static void expect_early_end(struct process sampler, const char *output, const char *reason)
{
    struct outcome outcome = process_finish(sampler);
    expect(outcome.status == 0 && text_has(outcome.err, reason), "%d: %s", outcome.status,
           outcome.err);
    expect(report_total(report("%s", output), "serve", "inclusive_ns") > 0, "%s is empty", output);
}

Test(ctl_stacks, sample_ends_early)
{
    build(SERVER, "");
    struct process server = server_start("./program");
    struct process sampler = start_sampling("out.trc", "interrupted.trc");
    kill(sampler.pid, SIGINT);
    expect_early_end(sampler, "interrupted.trc", "until the interruption");
    sampler = start_sampling("out.trc", "ended.trc");
    server_finish(server);
    expect_early_end(sampler, "ended.trc", "until the process ended");
}

Test(ctl_stacks, busy_thread_gives_only_real_paths)
{
    build(SERVER, "");
    const char *const settings[] = {"TRACE_PAUSED=1", "TRACE_MODE=summary"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        struct process server = server_start(text("%s ./program hurry", settings[i]));
        json_t *paths = json_of(CTL " sample out.trc --for 300ms --rate 50000 --running --by-path");
        server_finish(server);
        const json_t *rows = member(paths, "rows");
        require(report_row(paths, "function", "hurry"), "%s", json_text(paths));
        /* Each function has one caller, so a mixed stack would put it on a second path. */
        for (size_t j = 0; j < json_array_size(rows); j++) {
            const json_t *row = json_array_get(rows, j);
            expect(report_row(paths, "function", member_string(row, "function")) == row,
                   "%s: %s is on two paths", settings[i], member_string(row, "function"));
        }
    }
}

static void expect_survival(const char *damage)
{
    struct outcome outcome = run(CTL " stacks copy.trc");
    expect(outcome.status == 0 || (outcome.status == 2 && outcome.err[0]), "%s: status %d:\n%s",
           damage, outcome.status, outcome.err);
}

Test(ctl_stacks, damaged_live_file)
{
    build(SERVER, "flags -DCONTEXT");
    struct process server = server_start("./program clerks");
    struct process stand_in = stand_in_start("out.trc");
    server_finish(server);
    struct stat status;
    require(stat("copy.trc.live", &status) == 0, "no live file");
    size_t bytes = (size_t)status.st_size;
    uint64_t *words = malloc(bytes);
    FILE *file = fopen("copy.trc.live", "rb");
    require(words && file && fread(words, bytes, 1, file) == 1, "the live file cannot be read");
    fclose(file);
    const struct live_header *header = (const void *)words;

    const size_t starts[] = {offsetof(struct live_header, first_thread),
                             header->first_thread,
                             header->first_thread + offsetof(struct live_thread, next),
                             header->first_thread + offsetof(struct live_thread, written),
                             header->first_module,
                             header->first_module + 24,
                             offsetof(struct live_header, first_text),
                             header->first_text};
    for (size_t i = 0; i < COUNT_OF(starts) * 3; i++) {
        size_t index = starts[i / 3] / sizeof *words + i % 3;
        const uint64_t sound = words[index], values[] = {UINT64_MAX, bytes - 8, index * 8};
        for (size_t j = 0; j < COUNT_OF(values); j++) {
            words[index] = values[j];
            file_write("copy.trc.live", words, bytes);
            expect_survival(text("value %zu in word %zu", j, index));
        }
        words[index] = sound;
    }

    words[(header->first_thread + offsetof(struct live_thread, next)) / sizeof *words] =
        header->first_thread;
    file_write("copy.trc.live", words, bytes);
    free(words);
    json_t *looped = json_of(CTL " stacks copy.trc");
    expect(text_has(report_warnings(looped), "damaged") && !member_boolean(looped, "complete"),
           "%s", json_text(looped));

    struct process sampler = start_sampling("copy.trc", "cut.trc");
    run_ok("truncate -s 0 copy.trc.live");
    struct outcome outcome = process_finish(sampler);
    expect(outcome.status == 0 && text_has(outcome.err, "cut short"), "%d: %s", outcome.status,
           outcome.err);
    expect_refusal(run(CTL " stacks copy.trc"), "damaged");
    server_finish(stand_in);
}
