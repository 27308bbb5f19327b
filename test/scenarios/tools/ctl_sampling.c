/* trace-ctl on processes without the runtime. Every test runs without privileges, and most run both
 * with perf events and under a filter that forbids them. */
#include "test/scenarios/harness/ctl_support.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

SCENARIO_SUITE(ctl_sampling);

#define THREAD_ROOT "start_thread;run_shape;"

static const char *unprivileged(void)
{
    return geteuid() == 0 ? "setpriv --bounding-set=-all " : "";
}

static void compile(const char *compiler, const char *name)
{
    run_ok("%s -D_GNU_SOURCE -g " PROGRAMS "/sampling/%s.c -pthread -o %s", compiler, name, name);
}

static const char *ctl(bool with_events)
{
    if (!with_events && !file_exists("forbid"))
        compile("gcc", "forbid");
    return text("%s%s" CTL, unprivileged(), with_events ? "" : "./forbid perf ");
}

static bool machine_allows_events(void)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .exclude_kernel = true};
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) >= 0 &&
           strtol(run_ok("cat /proc/sys/kernel/perf_event_paranoid").out, NULL, 10) <= 2;
}

static struct process start_shapes(const char *shapes)
{
    return server_start(text("%s./shapes %s", unprivileged(), shapes));
}

/* Expects all time of a thread to be on stacks that match an extended regular expression. */
static void expect_stacks(const char *thread, const char *pattern)
{
    const char *stacks =
        run_ok(ANALYZE " samples.trc --thread='%s' --format folded -o stacks.txt; cat stacks.txt",
               thread)
            .out;
    expect(stacks[0] && run("grep -vE '%s [0-9]+$' stacks.txt", pattern).status == 1,
           "%s is not always on %s:\n%s", thread, pattern, stacks);
}

struct shape {
    const char *name, *frames;
};

static const struct shape SHAPES[] = {
    {"handler", "in_handler;.*;handle;stand"},
    {"other-stack", "on_other_stack;.*;handle;stand"},
    {"callback", "in_callback;.*qsort.*;compare;stand"},
    {"deep", "deep;(descend;){100}stand"},
    {"alloca", "with_alloca;stand"},
    {"inlining", "inlining;outer;inner;stand"},
};

/* A library's inner functions have names only if its debug file is installed. */
static void expect_whole(const char *thread, const char *frames)
{
    expect_stacks(thread, text("^[^;(]+;[^;(]+;run_shape;%s", frames));
}

/* Returns once a sample has found a thread in a module or function that matches the pattern. */
static const char *sample_until(const char *sampler, struct process process, const char *options,
                                const char *pattern)
{
    await_success("%s sample %d --for 50ms -o samples.trc 2>message || exit; " ANALYZE
                  " samples.trc %s --format csv --top all | grep -q '%s'",
                  sampler, process.pid, options, pattern);
    return file_read("message");
}

static void sample_shapes(bool with_events, const char *more)
{
    const char *names = text("vdso %s", more);
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        names = text("-%s %s %s", SHAPES[i].name, names, SHAPES[i].name);
    struct process shapes = start_shapes(names);
    const char *message = sample_until(ctl(with_events), shapes, "--by-module", "vdso");
    server_finish(shapes);
    expect(text_has(message,
                    with_events && machine_allows_events() ? "with perf events" : "with ptrace"),
           "%s", message);
    expect_whole("vdso", "in_vdso(;.*)?");
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        expect_whole(SHAPES[i].name, SHAPES[i].frames);
        expect_whole(text("-%s", SHAPES[i].name),
                     text("%s;epoll_wait;.*sys_epoll_wait", SHAPES[i].frames));
    }
}

static void sample_64_bit_shapes(const char *compiler, bool with_events)
{
    compile(compiler, "shapes");
    sample_shapes(with_events, "jit -jit lost");
    expect_whole("jit", "jit;run_made_code;made at run time;stand");
    expect_whole("-jit", "jit;run_made_code;made at run time;stand;epoll_wait;sys_epoll_wait");
    expect_stacks("lost", "^\\(missing frames\\);without a frame;stand");
}

Test(ctl_sampling, whole_stacks_with_events)
{
    sample_64_bit_shapes("gcc -O2", true);
}

Test(ctl_sampling, whole_stacks_without_events)
{
    sample_64_bit_shapes("clang -O2 -fno-omit-frame-pointer", false);
}

Test(ctl_sampling, whole_stacks_of_32_bits)
{
    compile("gcc -O2 -m32 -idirafter /usr/include/x86_64-linux-gnu", "shapes");
    sample_shapes(true, "");
    sample_shapes(false, "");
}

static void sample_library(const char *settings, const char *meanwhile, const char *wait)
{
    struct process shapes =
        server_start(text("%s %s./shapes -callback -handler alloca", settings, unprivileged()));
    run_ok("%s; %s sample %d --for 1ms -o samples.trc", meanwhile, ctl(true), shapes.pid);
    server_finish(shapes);
    expect_whole("-callback", text("in_callback;qsort.*;compare;stand;%s;.*sys_%s", wait, wait));
    expect_whole("-handler", "in_handler;.*;handle;stand;.*");
    expect_whole("alloca", "with_alloca;stand");
}

Test(ctl_sampling, whole_stacks_in_a_library_without_tables)
{
    skip_unless_it_works("musl-gcc --version");
    compile("musl-gcc -O2", "shapes");
    sample_library("", "true", "epoll_pwait");
}

Test(ctl_sampling, whole_stacks_in_a_deleted_library)
{
    compile("gcc -O2", "shapes");
    run_ok("cp $(gcc -print-file-name=libc.so.6) .");
    sample_library("LD_LIBRARY_PATH=.", "rm libc.so.6", "epoll_wait");
}

/* The threads get a processor in turns, and most get none in so short a time. */
Test(ctl_sampling, thread_without_a_processor_has_a_stack)
{
    compile("gcc -O2", "shapes");
    struct process shapes = server_start(
        text("taskset -c %d %s./shapes alloca alloca alloca", sched_getcpu(), unprivileged()));
    run_ok("%s sample %d --for 1ms -o samples.trc", ctl(true), shapes.pid);
    server_finish(shapes);
    expect_whole("alloca", "with_alloca;stand");
}

static void expect_brief_time(bool with_events, const char *kind)
{
    run_ok("%s sample --rate 10000 --running -o samples.trc -- ./brief %s 500 30 >own",
           ctl(with_events), kind);
    double own_ns = strtod(file_read("own"), NULL), ns = 0;
    const json_t *rows = member(report("samples.trc --top all"), "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        ns += (double)member_integer(json_array_get(rows, i), "exclusive_ns");
    expect(ns > 0.7 * own_ns, "the %s have %g of %g ns", kind, ns, own_ns);
}

/* Perf events tell how long each ran, so the sum holds however few of them are found. */
Test(ctl_sampling, brief_threads_and_processes_keep_their_time)
{
    if (!machine_allows_events())
        skip("perf events are forbidden");
    compile("gcc -O2", "brief");
    expect_brief_time(true, "threads");
    expect_brief_time(true, "processes");
}

Test(ctl_sampling, brief_threads_keep_their_time_without_events)
{
    compile("gcc -O2", "brief");
    expect_brief_time(false, "threads");
}

Test(ctl_sampling, stripped_static_program_is_named_later)
{
    compile("gcc -O2 -static", "shapes");
    run_ok("mkdir kept && cp shapes kept/whole && strip shapes");
    struct process shapes = start_shapes("-handler");
    run_ok("%s sample %d --for 10ms -o samples.trc", ctl(true), shapes.pid);
    server_finish(shapes);
    expect_stacks("-handler", "^(shapes\\+0x[0-9a-f]+;)+sys_epoll_wait");
    const char *named = run_ok(ANALYZE " samples.trc --symbols kept/whole --format folded").out;
    expect(text_has(named, THREAD_ROOT "in_handler;") && text_has(named, ";handle;stand;"), "%s",
           named);
}

static long long line_of(const char *mark)
{
    return strtoll(run_ok("grep -n '%s$' " PROGRAMS "/sampling/shapes.c", mark).out, NULL, 10);
}

Test(ctl_sampling, lines_and_every_output)
{
    compile("gcc -O2", "shapes");
    struct process shapes = start_shapes("-inlining -inlining");
    run_ok("%s sample %d --for 50ms -o samples.trc", ctl(true), shapes.pid);
    run_ok("%s sample %d --for 50ms -o samples.trc && cp samples.trc first.trc", ctl(true),
           shapes.pid);
    run_ok("%s sample %d --for 50ms -o samples.trc", ctl(false), shapes.pid);
    server_finish(shapes);

    json_t *functions = report("samples.trc"), *lines = report("samples.trc --by-line");
    long long ns = report_total(functions, "inlining", "inclusive_ns");
    json_t *call = report_row(functions, "function", "sys_epoll_wait");
    expect(ns >= 100000000 && member_integer(call, "blocked_ns") == ns &&
               member_integer(call, "kernel_ns") == 0 && json_is_null(member(call, "calls")) &&
               member_integer(call, "exclusive_low_ns") < ns &&
               member_integer(call, "exclusive_high_ns") > ns,
           "%s", json_text(call));
    static const char *const NAMES[] = {"inner", "outer", "inlining"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        json_t *row = report_row(lines, "function", NAMES[i]);
        require(row, "%s", json_text(lines));
        expect(member_integer(row, "line") == line_of(text("the line of %s", NAMES[i])) &&
                   text_has(member_string(row, "file"), "/sampling/shapes.c") &&
                   member_integer(row, "inclusive_ns") == ns,
               "%s", json_text(row));
    }
    long long window_ns =
        report_total(report("samples.trc --from 20ms --to 30ms"), "inner", "inclusive_ns");
    expect(window_ns == 20000000, "two threads have %lld ns in a window of 10 ms", window_ns);
    expect_threads(report("samples.trc --stacks --include inner --include outer"), "outer;inner", 2,
                   "-inlining");
    expect(report_row(report("samples.trc --diff first.trc"), "function", "inner"),
           "the diff lacks a row");
    run_ok("for type in html pftrace pb.gz speedscope.json callgrind md csv trc; do " ANALYZE
           " samples.trc -o export.$type || exit; done");
    expect(report_total(report("export.trc"), "sys_epoll_wait", "blocked_ns") == ns,
           "the summary differs");
}

static long long running_ns(const json_t *functions, const char *name)
{
    return report_row(functions, "function", name) ? report_total(functions, name, "exclusive_ns") -
                                                         report_total(functions, name, "waiting_ns")
                                                   : 0;
}

/* Samples for longer and longer, until both busy phases have had a processor for many samples. */
static json_t *sample_cycle(const char *sampler)
{
    for (int ms = 150;; ms *= 2) {
        run_ok("%s -o samples.trc -- ./cycle %d %d first kernel asleep", sampler, ms,
               ms * 1000 / 6);
        json_t *own = report("samples.trc --include first --include kernel --include asleep");
        if (running_ns(own, "first") > 15000000 && running_ns(own, "kernel") > 15000000)
            return own;
    }
}

Test(ctl_sampling, kinds_of_time)
{
    compile("gcc -O2", "cycle");
    for (int with_events = 0; with_events < 2; with_events++) {
        json_t *own = sample_cycle(text("%s sample", ctl(with_events)));
        long long kernel_ns = report_total(own, "kernel", "kernel_ns");
        expect(kernel_ns > running_ns(own, "kernel") / 2 &&
                   report_total(own, "first", "kernel_ns") < kernel_ns &&
                   report_total(own, "asleep", "blocked_ns") >
                       report_total(own, "first", "blocked_ns"),
               "%s", json_text(own));
    }
    sample_cycle(text("%s sample --running", ctl(true)));
    json_t *running = report("samples.trc");
    expect(report_total(running, "main", "inclusive_waiting_ns") == 0, "%s", json_text(running));
}

/* The margin is for the one run in 20 that a range does not cover. */
static void expect_true_ranges(int own_processor, int processor, const char *cycle)
{
    const char *own = run_ok("taskset -c %d %s sample -o samples.trc -- taskset -c %d ./cycle %s",
                             own_processor, ctl(false), processor, cycle)
                          .out;
    json_t *functions = report("samples.trc --top all");
    long long margin_ns = report_total(functions, "main", "inclusive_ns") / 10;
    for (const char *line = strchr(own, '\n') + 1; *line; line = strchr(line, '\n') + 1) {
        int length = (int)strcspn(line, " ");
        long long ns = strtoll(line + length, NULL, 10);
        const json_t *row = report_row(functions, "function", text("%.*s", length, line));
        expect(!row || (ns > member_integer(row, "inclusive_low_ns") - margin_ns &&
                        ns < member_integer(row, "inclusive_high_ns") + margin_ns),
               "%s%s", own, json_text(row));
    }
}

/* The sampler must take the processor from the thread, and not wait until that sleeps. */
Test(ctl_sampling, ranges_hold_on_a_shared_processor)
{
    compile("gcc -O2", "cycle");
    int processor = sched_getcpu();
    expect_true_ranges(processor, processor, "300 250 first first second asleep");
}

/* System calls draw these stops to themselves. */
Test(ctl_sampling, ranges_hold_where_the_sampler_may_not_run)
{
    cpu_set_t others;
    int processor = sched_getcpu(), other = 0;
    require(sched_getaffinity(0, sizeof others, &others) == 0, "no processors");
    CPU_CLR((size_t)processor, &others);
    if (!CPU_COUNT(&others))
        skip("there is only one processor");
    while (!CPU_ISSET((size_t)other, &others))
        other++;
    compile("gcc -O2", "cycle");
    expect_true_ranges(other, processor, "300 10 calls first kernel");
}

Test(ctl_sampling, command_is_followed_through_its_changes)
{
    compile("gcc -O2", "changes");
    run_ok("for name in one two; do gcc -D_GNU_SOURCE -O2 -shared -fPIC -DPLUGIN=in_$name " PROGRAMS
           "/sampling/changes.c -o $name.so; done");
    static const char *const BUSY[] = {"in_thread", "in_one", "in_two", "in_child", "after_exec"};
    for (int with_events = 0; with_events < 2; with_events++) {
        struct outcome outcome =
            run("%s %s sample -o samples.trc -- ./changes",
                with_events && machine_allows_events() ? "" : "AWAITS_STOPS=1", ctl(with_events));
        expect(outcome.status == 7 && strcmp(outcome.out, "done\n") == 0, "%d: %s%s",
               outcome.status, outcome.out, outcome.err);
        json_t *functions = report("- < <(cat samples.trc)");
        for (size_t i = 0; i < COUNT_OF(BUSY); i++)
            expect(report_total(functions, BUSY[i], "inclusive_ns") > 0, "%s lacks %s",
                   json_text(functions), BUSY[i]);
        json_t *processes = report("samples.trc --by-process");
        expect(json_array_size(member(processes, "rows")) == 2 &&
                   member_boolean(processes, "complete"),
               "%s", json_text(processes));
    }
    expect(!member_boolean(json_of("head -c -30 samples.trc >cut.trc; " ANALYZE " cut.trc"),
                           "complete"),
           "a cut file is complete");
    expect(run("%s sample -o samples.trc -- sh -c 'kill -TERM $$'", ctl(true)).status ==
               128 + SIGTERM,
           "a signal is not told");
    expect_refusal(run("%s sample -- ./nothing", ctl(true)), "cannot run ./nothing: No such file");
}

Test(ctl_sampling, children_only_if_asked)
{
    compile("gcc -O2", "shapes");
    struct process shell = server_start(text("%ssh -c './shapes -deep; true'", unprivileged()));
    expect(
        !report_row(json_of("%s sample %d --for 10ms", ctl(true), shell.pid), "function", "deep"),
        "a child was sampled");
    expect(report_row(json_of("%s sample %d --for 10ms --children", ctl(true), shell.pid),
                      "function", "deep"),
           "the child was not sampled");
    server_finish(shell);
}

Test(ctl_sampling, stacks_and_top)
{
    compile("gcc -O0", "shapes");
    struct process shapes = start_shapes("-alloca inlining -alloca -alloca");
    const char *only =
        "--include run_shape --include with_alloca --include inner --include 'sys_*'";
    json_t *stacks = json_of("%s stacks %d %s", ctl(false), shapes.pid, only);
    expect_threads(stacks, "run_shape;inner", 1, "inlining");
    expect(member_integer(json_array_get(member(stacks, "rows"), 0), "running") == 1, "%s",
           json_text(stacks));
    await_success("%s stacks %d | grep -q '^3 threads'", ctl(false), shapes.pid);
    kill(shapes.pid, SIGSTOP);
    await_success("! grep -qv ') T' /proc/%d/task/*/stat", shapes.pid);
    expect(text_has(run_ok("%s stacks %d", ctl(false), shapes.pid).out, "with_alloca"),
           "a stopped process has no stacks");
    await_success("! grep -qv ') T' /proc/%d/task/*/stat", shapes.pid);
    kill(shapes.pid, SIGCONT);
    process_finish(shapes);

    shapes = start_shapes("-alloca inlining");
    const char *tables =
        run_ok("%s top %d --interval 50ms --count 2 --top all", ctl(true), shapes.pid).out;
    const char *second = strstr(strstr(tables, "estimated from") + 1, "process ");
    expect(second && text_has(second, "with_alloca") && text_has(second, "inner"), "%s", tables);
    server_finish(shapes);
}

Test(ctl_sampling, first_thread_has_ended)
{
    compile("gcc -O2", "shapes");
    struct process shapes = server_start(text("WITHOUT_MAIN=1 %s./shapes -alloca", unprivileged()));
    await_success("grep -q ') Z' /proc/%d/stat", shapes.pid);
    run_ok("%s sample %d --for 10ms -o samples.trc", ctl(true), shapes.pid);
    kill(shapes.pid, SIGKILL);
    process_finish(shapes);
    expect_whole("-alloca", "with_alloca;stand;epoll_wait;sys_epoll_wait");
}

Test(ctl_sampling, native_shows_what_has_no_hooks)
{
    build(SERVER, "");
    struct process server = server_start("./program workers");
    expect(!text_has(run_ok(CTL " stacks %d", server.pid).out, "sys_"), "native frames unasked");
    const char *stacks = run_ok(CTL " stacks %d --native", server.pid).out;
    expect(text_has(stacks, "sys_") && text_has(stacks, "wait_for_work"), "%s", stacks);
    server_finish(server);
}

Test(ctl_sampling, target_notices_nothing_and_outlives_the_sampler)
{
    compile("gcc -O2", "restless");
    struct process restless = server_start(text("%s./restless", unprivileged()));
    for (int with_events = 0; with_events < 2; with_events++)
        run_ok("%s sample %d --for 200ms --rate 20000 -o samples.trc", ctl(with_events),
               restless.pid);
    server_finish(restless);

    compile("gcc -O2", "shapes");
    struct process shapes = start_shapes("inlining");
    struct process sampler =
        process_start(text("%s sample %d --rate 100000", ctl(false), shapes.pid));
    await_success("grep -qs 'TracerPid:.[1-9]' /proc/%d/task/*/status", shapes.pid);
    kill(sampler.pid, SIGKILL);
    process_finish(sampler);
    await_success("grep -q 'inlining) R' /proc/%d/task/*/stat", shapes.pid);
    server_finish(shapes);
}

static void sample_transfers(const char *compiler)
{
    compile(compiler, "transfers");
    struct process transfers = server_start(text("%s./transfers", unprivileged()));
    sample_until(ctl(false), transfers, "", "send_blocks");
    for (int i = 0; i < 4; i++) {
        struct process sampler =
            process_start(text("%s sample %d --rate 20000", ctl(false), transfers.pid));
        await_success("grep -qs 'TracerPid:.[1-9]' /proc/%d/task/*/status", transfers.pid);
        kill(sampler.pid, i % 2 ? SIGKILL : SIGTERM);
        process_finish(sampler);
        await_success("! grep -qs 'TracerPid:.[1-9]' /proc/%d/task/*/status", transfers.pid);
    }
    server_finish(transfers);
}

Test(ctl_sampling, transfers_are_whole_though_the_sampler_is_killed)
{
    sample_transfers("gcc -O2");
    sample_transfers("gcc -O2 -m32 -idirafter /usr/include/x86_64-linux-gnu");
}

Test(ctl_sampling, attaching_shares_whole_transfers)
{
    compile("gcc -O2", "transfers");
    struct process transfers = server_start("./transfers");
    for (int i = 0; i < 3; i++)
        run_ok(CTL " attach %d -o %d.trc && " CTL " detach %d", transfers.pid, i, transfers.pid);
    server_finish(transfers);
}

Test(ctl_sampling, handler_still_ends_a_transfer)
{
    compile("gcc -O2", "interrupted");
    run_ok("%s sample --rate 5000 -o samples.trc -- ./interrupted", ctl(false));
}

Test(ctl_sampling, exec_from_a_second_thread)
{
    compile("gcc -O2", "execs");
    const char *message =
        run_ok("%s sample --rate 20000 -o samples.trc -- ./execs 40", ctl(false)).err;
    expect(!text_has(message, "another tracer"), "%s", message);
}

/* The program starts without privileges, and gets those of a user who owns nothing. */
Test(ctl_sampling, exec_gives_privileges)
{
    skip_unless_root();
    compile("gcc -O2", "execs");
    run_ok("chown 65533 execs && chmod 4755 execs && chmod 755 .");
    const char *as_nobody = "setpriv --clear-groups --reuid 65534 --regid 65534 --inh-caps=-all";
    skip_unless_it_works(text("REPLACED=1 %s ./execs 0 privileged", as_nobody));
    run_ok("%s /dev/fd/3 sample --rate 20000 -- ./execs 150 privileged 3<" CTL, as_nobody);
}

Test(ctl_sampling, events_alone_where_ptrace_is_forbidden)
{
    compile("gcc", "forbid");
    compile("gcc -O2", "shapes");
    struct process shapes = start_shapes("inlining -handler");
    const char *sampler = text("%s./forbid ptrace " CTL, unprivileged());
    if (machine_allows_events()) {
        const char *message = sample_until(sampler, shapes, "", "inner");
        expect(text_has(message, "with perf events") &&
                   text_has(message, "forbids ptrace, so waiting") &&
                   report_total(report("samples.trc"), "in_handler", "inclusive_ns") > 0,
               "%s", message);
    } else {
        expect_refusal(run("%s sample %d", sampler, shapes.pid), "forbids ptrace");
    }
    server_finish(shapes);
}

/* The settings are stand-ins in a mount namespace. Yama hides a process's file "syscall", as a file
 * that nobody may read does here. */
Test(ctl_sampling, refusal_names_the_settings)
{
    skip_unless_root();
    skip_unless_it_works("unshare --mount true");
    compile("gcc", "forbid");
    compile("gcc", "shapes");
    struct process shapes = start_shapes("-alloca");
    struct outcome outcome =
        run("mkdir -p kernel/yama && echo 1 >kernel/yama/ptrace_scope && "
            "echo 3 >kernel/perf_event_paranoid && touch hidden && chmod 0 hidden && "
            "unshare --mount sh -c 'mount --bind kernel /proc/sys/kernel && "
            "mount --bind hidden /proc/%d/syscall && %s./forbid settings " CTL " sample %d'",
            shapes.pid, unprivileged(), shapes.pid);
    server_finish(shapes);
    expect_refusal(outcome, "kernel.yama.ptrace_scope is 1, which allows ptrace only on a command");
    expect_refusal(outcome, "kernel.perf_event_paranoid is 3");
}

Test(ctl_sampling, refusal_names_the_cause)
{
    compile("gcc", "forbid");
    struct outcome outcome = run("./forbid both " CTL " sample -- touch started");
    expect_refusal(outcome,
                   "a seccomp filter, as of a container, forbids ptrace; and a seccomp filter");
    expect(!file_exists("started"), "the command ran");
    expect_refusal(run(CTL " sample"), "a command after --");
    compile("gcc", "shapes");
    struct process shapes = server_start(text("UNDUMPABLE=1 %s./shapes", unprivileged()));
    expect_refusal(run("%s sample %d", ctl(true), shapes.pid), "undumpable");
    server_finish(shapes);
}
