/* How trace-ctl finds a process, and what it says of one that it cannot reach. */
#include "test/scenarios/harness/ctl_support.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define AS_NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups "
#define WORKERS "worker;wait_for_work"

SCENARIO_SUITE(ctl_targets);

static const char *const COMMANDS[] = {"stacks", "top", "sample", "start", "stop", "snapshot"};

/* The others sample such a process from outside. */
static void expect_no_recording(pid_t pid, const char *words)
{
    static const char *const RECORDING[] = {"start", "stop", "snapshot"};
    for (size_t i = 0; i < COUNT_OF(RECORDING); i++)
        expect_refusal(run(CTL " %s %d", RECORDING[i], pid), words);
    expect(text_has(run_ok(CTL " stacks %d", pid).out, "sys_read"), "no native stack");
}

static void expect_all_refuse(const char *prefix, const char *target, const char *words)
{
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        expect_refusal(run("%s %s %s", prefix, COMMANDS[i], target), words);
}

/* Root may open files through /proc that others may not. */
static const char *unprivileged(void)
{
    return geteuid() == 0 ? "setpriv --bounding-set=-all " : "";
}

static void expect_workers(const char *target)
{
    json_t *row = stack_row(json_of("%s" CTL " stacks %s", unprivileged(), target), WORKERS);
    expect(member_integer(row, "threads") == 3, "%s", json_text(row));
}

static struct process start_unprivileged(const char *settings, const char *arguments)
{
    return server_start(text("%s %s./program %s", settings, unprivileged(), arguments));
}

static json_t *listed(const char *ctl, pid_t pid)
{
    const json_t *rows = member(json_of("%s list", ctl), "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (member_integer(json_array_get(rows, i), "pid") == pid)
            return json_array_get(rows, i);
    return NULL;
}

Test(ctl_targets, list)
{
    build(SERVER, "");
    struct process server = server_start("./program workers $'\\e[2J'");
    struct process other = server_start("echo; exec cat");
    json_t *row = listed(CTL, server.pid);
    require(row, "the server is not listed");
    expect(strcmp(member_string(row, "command"), "./program workers \033[2J") == 0 &&
               strcmp(member_string(row, "mode"), "events") == 0 &&
               strcmp(member_string(row, "state"), "recording") == 0 &&
               member_integer(row, "threads") == 4 && member_integer(row, "trace_bytes") > 0 &&
               strcmp(member_string(row, "trace"), text("%s/out.trc", get_current_dir_name())) == 0,
           "%s", json_text(row));
    expect(!listed(CTL, other.pid), "a process without the runtime is listed");
    const char *table = run_ok(CTL " list").out;
    expect(text_has(table, "./program workers \\x1b[2J") && !strchr(table, '\033'), "%s", table);
    server_finish(server);
    server_finish(other);
    expect(!listed(CTL, server.pid), "the server is listed after its end");
}

Test(ctl_targets, awkward_renamed_and_deleted_files)
{
    build(SERVER, "");
    struct process server = start_unprivileged("TRACE_OUT=$'a b\\nc (deleted)'", "workers");
    const char *pid = text("%d", server.pid);
    expect_workers(pid);
    expect_workers("$'a b\\nc (deleted)'");
    run_ok("mv a?b*.live elsewhere");
    expect_workers(pid);
    run_ok("rm a?b* elsewhere");
    expect_workers(pid);
    expect_one_line(process_finish(server), "was deleted");
}

Test(ctl_targets, replaced_program)
{
    const char *const FLAGS[] = {"", "flags -Wl,--build-id=none"};
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++) {
        build(SERVER, FLAGS[i]);
        struct process server = start_unprivileged("", "workers");
        run_ok("rm program && cp /bin/cat program");
        struct outcome outcome = run_ok("%s" CTL " stacks %d", unprivileged(), server.pid);
        expect(text_has(outcome.out, i ? "wait_for_work" : "wait_for_work  server.c:") &&
                   !outcome.err[0],
               "%s%s", outcome.out, outcome.err);
        server_finish(server);
    }
}

Test(ctl_targets, deleted_plugin_is_named_from_the_trace)
{
    build(SERVER, "plugins 1");
    struct process server = start_unprivileged("", "guest");
    run_ok(CTL " snapshot %d -o flushed.trc && rm libplugin1.so", server.pid);
    stack_row(json_of("%s" CTL " stacks %d", unprivileged(), server.pid),
              "guest;in_plugin;wait_for_work");
    server_finish(server);
}

Test(ctl_targets, static_program)
{
    build(SERVER, "link static");
    struct process server = start_unprivileged("", "workers");
    expect_workers(text("%d", server.pid));
    server_finish(server);
    server = server_start("TRACE_MODE=off ./program");
    expect_no_recording(server.pid, "TRACE_MODE=off");
    server_finish(server);
}

Test(ctl_targets, forked_child)
{
    build(SERVER, "");
    struct process server = start_unprivileged("", "fork workers");
    json_t *parent = json_of(CTL " stacks %d", server.pid);
    expect(json_array_size(member(parent, "rows")) == 1, "%s", json_text(parent));
    stack_row(parent, "main");
    json_t *child = json_of(CTL " stacks out.*.trc");
    stack_row(child, "main;serve");
    expect(member_integer(child, "pid") != server.pid, "the child is taken for its parent");
    expect_workers(text("%lld", member_integer(child, "pid")));
    server_finish(server);
}

Test(ctl_targets, first_thread_has_ended)
{
    build(SERVER, "");
    struct process server = start_unprivileged("", "workers leave");
    await_success("grep -q '^State:.Z' /proc/%d/status", server.pid);
    expect_workers(text("%d", server.pid));
    kill(server.pid, SIGKILL);
    process_finish(server);
}

Test(ctl_targets, container)
{
    if (run("unshare --pid --fork --mount --mount-proc mount -t tmpfs none .").status != 0)
        skip("it needs the right to make namespaces");
    build(SERVER, "");
    struct process server = server_start(
        "mkdir inside && exec unshare --pid --fork --kill-child --mount --mount-proc sh -c "
        "'mount -t tmpfs none inside && cp program inside && cd inside && exec ./program spinner'");
    const char *pid = text_split(run_ok("cat /proc/%d/task/*/children", server.pid).out, " ")[0];
    const char *const targets[] = {pid, text("/proc/%s/root$PWD/inside/out.trc", pid)};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        json_t *row = stack_row(json_of(CTL " stacks %s", targets[i]), "spinner;compute");
        long long tid = json_integer_value(json_array_get(member(row, "tids"), 0));
        expect(member_integer(row, "running") == 1 && member_integer(row, "line") > 0 &&
                   file_exists(text("/proc/%s/task/%lld", pid, tid)),
               "%s", json_text(row));
        run_ok(CTL " snapshot %s -o outside.trc", targets[i]);
        expect(report_total(report("outside.trc"), "compute", "calls") == 1, "no call of compute");
        expect(report_row(json_of(CTL " top %s --interval 50ms --count 1", targets[i]), "function",
                          "compute"),
               "top lacks compute");
    }
    server_finish(server);
}

Test(ctl_targets, undumpable)
{
    build(SERVER, "");
    struct process server = start_unprivileged("", "undumpable workers");
    expect_refusal(run("%s" CTL " stacks %d", unprivileged(), server.pid), "name its trace");
    expect_workers("out.trc");
    run_ok("%s" CTL " stop out.trc", unprivileged());
    server_finish(server);
}

Test(ctl_targets, another_user)
{
    skip_unless_root();
    build(SERVER, "");
    run_ok("cp " CTL " .");
    struct process server = server_start("./program workers");
    expect_all_refuse(AS_NOBODY "./trace-ctl", text("%d", server.pid), "another user");
    expect_all_refuse(AS_NOBODY "./trace-ctl", "out.trc", "permission denied");
    expect(!listed(AS_NOBODY "./trace-ctl", server.pid), "another user's process is listed");

    run_ok("chmod o+r out.trc out.trc.live");
    stack_row(json_of(AS_NOBODY "./trace-ctl stacks out.trc"), WORKERS);
    expect_refusal(run(AS_NOBODY "./trace-ctl stop out.trc"), "may write its live file");
    expect(strcmp(member_string(listed(CTL, server.pid), "state"), "recording") == 0, "it paused");
    server_finish(server);
}

Test(ctl_targets, gone_or_without_runtime)
{
    build(SERVER, "");
    struct process server = server_start("./program");
    const char *pid = text("%d", server.pid);
    kill(server.pid, SIGKILL);
    await_success("grep -q '^Threads:.1$' /proc/%s/status", pid);
    expect_all_refuse(CTL, pid, "has ended");
    process_finish(server);
    expect_all_refuse(CTL, pid, "does not exist");
    require(file_exists("out.trc.live"), "no live file was left");
    expect_all_refuse(CTL, "out.trc", "has ended");

    server = server_start("echo; exec cat");
    await_success("grep -q cat /proc/%d/comm", server.pid);
    expect_no_recording(server.pid, "no trace runtime");
    server_finish(server);
    server = server_start("TRACE_MODE=OFF ./program");
    expect_no_recording(server.pid, "TRACE_MODE=off");
    server_finish(server);
    server = server_start("TRACE_OUT=/dev/null ./program");
    expect_all_refuse(CTL, text("%d", server.pid), "pipe or a device");
    expect(text_has(member_string(listed(CTL, server.pid), "problem"), "no live file"), "in list");
    server_finish(server);
}

Test(ctl_targets, stopped_process)
{
    build(SERVER, "");
    struct process server = server_start("./program workers");
    kill(server.pid, SIGSTOP);
    await_success("! grep -L '^State:.T' /proc/%d/task/*/status | grep -q .", server.pid);
    json_t *stacks = json_of(CTL " stacks %d", server.pid);
    stack_row(stacks, WORKERS);
    expect(text_has(report_warnings(stacks), "SIGSTOP"), "%s", json_text(stacks));
    expect_refusal(run(CTL " stop %d", server.pid), "SIGSTOP");
    expect_refusal(run(CTL " snapshot %d", server.pid), "SIGSTOP");
    expect_refusal(run(CTL " top %d --interval 1ms", server.pid), "SIGSTOP");
    kill(server.pid, SIGCONT);
    expect(text_has(run_ok(CTL " start %d", server.pid).out, "already"),
           "the refused stop counted");
    server_finish(server);
}

Test(ctl_targets, no_answer)
{
    build(SERVER, "");
    struct process server = server_start("./program");
    struct process stand_in = stand_in_start("out.trc");
    expect_refusal(run(CTL " stop copy.trc --timeout 20ms"), "does not answer");
    expect_refusal(run("%s out.trc.live " CTL " stop out.trc --timeout 20ms", locker()),
                   "another trace-ctl");
    server_finish(stand_in);
    server_finish(server);
}

Test(ctl_targets, a_released_live_file)
{
    struct process stand_in = stand_in_start(TEST_SOURCE_DIR "/test/samples/version2-killed.trc");
    json_t *now = json_array_get(member(json_of(CTL " stacks copy.trc"), "rows"), 0);
    json_t *then = json_array_get(member(report("copy.trc --stacks"), "rows"), 0);
    expect(member_integer(now, "depth") > 0 &&
               json_equal(member(now, "stack"), member(then, "stack")),
           "%s\n%s", json_text(now), json_text(then));

    server_finish(stand_in);
}

/* Each tool has its own list of formats, and names them all when it is given a wrong one. */
Test(ctl_targets, knows_every_format_of_the_analyzer)
{
    const char *formats = strstr(run(ANALYZE " --format zebra").err, "--format takes table, ");
    cr_assert(formats);
    expect_refusal(run(CTL " sample x --format zebra"), formats);
}

Test(ctl_targets, wrong_calls)
{
    static const char *const CASES[][2] = {
        {"", "name a command"},
        {"stack 1", "did you mean 'stacks'"},
        {"stacks", "needs a pid"},
        {"stacks x 2", "one too many"},
        {"list x", "one too many"},
        {"stacks 99999999999999999999999", "does not exist"},
        {"stacks nothing", "neither a pid nor a file"},
        {"stacks .", "regular file"},
        {"stacks " CTL, "not a trace"},
        {"stop x --for 1s", "no option '--for'"},
        {"sample x --rat 5", "did you mean '--rate'"},
        {"sample x --rate 0", "from 1 to"},
        {"sample x --rate 1e3", "whole number"},
        {"sample x --for 10", "such as 10s"},
        {"start x --for 0", "above 0"},
        {"snapshot x -o", "needs a value"},
        {"top x --sort size", "--sort takes"},
        {"top x --sort p99", "no percentiles"},
        {"top x --format folded", "has no --format"},
        {"stacks x --format=folded", "stacks has no --format folded"},
        {"snapshot x -o y.html", "a snapshot is a trace, not html"},
        {"sample x -o y.html", "give that to trace-analyze"},
        {"list --format csv", "table or json"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_refusal(run(CTL " %s", CASES[i][0]), CASES[i][1]);
}

Test(ctl_targets, manual_has_every_command)
{
    const char *manual = file_read(TEST_SOURCE_DIR "/docs/reference/trace-ctl.md");
    char **commands =
        text_split(run_ok(CTL " --help | sed -n 's/^  \\([a-z]*\\) .*/\\1/p'").out, "\n");
    size_t count = 0;
    for (; commands[count]; count++) {
        expect(text_has(manual, text("## %s", commands[count])) ||
                   text_has(manual, text(", %s and ", commands[count])) ||
                   text_has(manual, text(" and %s\n", commands[count])),
               "no section on %s", commands[count]);
    }
    expect(count > COUNT_OF(COMMANDS), "%zu commands", count);
}
