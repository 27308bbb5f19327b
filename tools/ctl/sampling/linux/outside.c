/* Implements outside.h on Linux. docs/contributing/sampling.md explains how it works. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/base/append.h"
#include "tools/ctl/sampling/linux/holds.h"
#include "tools/ctl/sampling/linux/launch.h"
#include "tools/ctl/sampling/linux/looks.h"
#include "tools/ctl/sampling/linux/perf_records.h"
#include "tools/ctl/sampling/linux/permission.h"
#include "tools/ctl/sampling/linux/stops.h"
#include "tools/platform/clock.h"

enum { LOOKS_FOR_ONE_STACK = 20 };

static struct watch *watch_of(struct sample_source *source)
{
    return (struct watch *)source;
}

/* A brief thread's first microseconds are missed for as long as its first look takes to come. */
static void look_at_new(struct watch *watch, size_t *first)
{
    for (; *first < POINTER_COUNT(watch->threads) && !watch->source.samples->failed; ++*first) {
        struct watched_thread *thread = POINTERS_IN(watched_thread, watch->threads)[*first];
        look_at_thread(watch, (uint32_t)*first);
        thread->looked_ns = watch->look_ns;
    }
}

static void look_around(struct watch *watch, bool takes_all)
{
    watch->files.round++;
    watch->look_ns = now_ns();
    size_t first_new = POINTER_COUNT(watch->threads);
    perf_records_take(watch);
    look_at_new(watch, &first_new);
    watch_find_threads(watch);
    look_at_new(watch, &first_new);
    watch->source.samples->failed |=
        !rota_take_round(&watch->rota, takes_all, look_at_thread, watch);
}

/* What the threads did during a pause does not count. */
static void resume(struct watch *watch)
{
    watch->start_ns = now_ns();
    perf_records_take(watch);
    for (size_t i = 0; i < POINTER_COUNT(watch->threads) && !watch->source.samples->failed; i++) {
        struct watched_thread *thread = POINTERS_IN(watched_thread, watch->threads)[i];
        struct ledger *ledger = &thread->ledger;
        struct counters counters;
        if (thread->has_ended || !watch_read_counters(thread, &counters))
            continue;
        thread->is_blocked &= counters.slices == ledger->counters.slices;
        if (!thread->is_blocked)
            watch->source.samples->failed |= !rota_wake(&watch->rota, ledger->thread);
        ledger->queueing = (struct queueing){
            .stack = counters.slices == ledger->counters.slices ? ledger->queueing.stack : 0};
        ledger->counters = counters;
        thread->still_ns = ledger->counted_ns = now_ns();
        thread->stopped_debt_ns = 0;
        thread->youth.is_young = thread->process->time.is_read = false;
        memset(ledger->carried_ns, 0, sizeof ledger->carried_ns);
        memset(ledger->owed_ns, 0, sizeof ledger->owed_ns);
        ledger->owed_ns[thread->is_blocked ? STATE_BLOCKED : STATE_RUNNING] = (int64_t)less(
            ledger->counted_ns, samples_thread(ledger->samples, ledger->thread)->until_ns);
    }
    watch->is_settled = false;
}

static enum sampling_end take_round(struct sample_source *source)
{
    struct watch *watch = watch_of(source);
    if (watch->is_settled)
        resume(watch);
    watch->is_late = turns_begin_round(&watch->turns, source->awaited_ns, source->due_ns[0]);
    /* A look fails if the thread wakes up meanwhile. */
    for (int i = 0; i < (watch->plan.is_one_look ? LOOKS_FOR_ONE_STACK : 1); i++)
        look_around(watch, false);
    holds_take_round(watch);
    for (size_t i = 0; i < POINTER_COUNT(watch->live_processes); i++) {
        struct watched_process *process = POINTERS_IN(watched_process, watch->live_processes)[i];
        if (process->time.is_due && process->listed_ns >= watch->look_ns)
            brief_read_clock(&watch->missed, &process->time, process->pid);
    }
    turns_update(&watch->turns);
    bool has_ended = watch->command ? POINTERS_IN(watched_process, watch->processes)[0]->has_ended
                                    : !watch->live_processes.bytes;
    return has_ended ? SAMPLING_GONE : SAMPLING_DONE;
}

static void wait_until(struct sample_source *source, uint64_t until_ns)
{
    stops_await(watch_of(source), until_ns);
    turns_await_round(&watch_of(source)->turns, until_ns);
}

static void settle(struct sample_source *source)
{
    struct watch *watch = watch_of(source);
    watch->is_settled = true;
    watch->is_late = false;
    holds_cancel(watch);
    turns_pause(&watch->turns);
    if (!watch->plan.is_one_look)
        look_around(watch, true);
    stops_let_go(watch, now_ns() + NS_PER_S);
    if (source->samples->failed)
        return;
    uint64_t now = now_ns();
    for (size_t i = 0; i < POINTER_COUNT(watch->threads); i++) {
        struct watched_thread *thread = POINTERS_IN(watched_thread, watch->threads)[i];
        if (thread->has_ended)
            continue;
        if (thread->is_blocked)
            ledger_stay_blocked(&thread->ledger, now);
        ledger_settle(&thread->ledger);
        char *letter = &samples_thread(source->samples, i)->letter;
        if (thread->is_blocked != (*letter != 'R'))
            *letter = thread->is_blocked ? 'S' : 'R';
    }
    for (size_t i = 0; i < POINTER_COUNT(watch->live_processes); i++)
        process_space_open_jit_map(&POINTERS_IN(watched_process, watch->live_processes)[i]->space);
}

static void destroy(struct sample_source *source)
{
    struct watch *watch = watch_of(source);
    perf_events_deinit(&watch->events);
    holds_deinit(watch);
    watch_forget_all(watch);
    turns_deinit(&watch->turns);
    rota_deinit(&watch->rota);
    code_files_deinit(&watch->files);
    walk_deinit(&watch->walk);
    buffer_deinit(&watch->stopping);
    buffer_deinit(&watch->copy);
    free(watch);
}

/* Each thread's counters stay open, as far as that leaves room for events and modules. The command
 * must have been forked, since it would inherit all this. */
static void prepare_ourselves(struct watch *watch)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    watch->spare_descriptors = limit.rlim_cur / 3 * 2;
    stops_prepare();
    turns_init(&watch->turns);
}

/* A single look needs no events. Those of a running process's first thread tell whether any are
 * allowed. */
static bool choose_method(struct watch *watch, pid_t pid, struct buffer *problem)
{
    struct samples *samples = watch->source.samples;
    struct buffer no_stops = {0};
    watch->can_stop = permission_to_stop(pid, &no_stops);
    int error = 0;
    if (!watch->plan.is_one_look) {
        error = perf_events_init(&watch->events, samples->period_ns, watch->plan.with_children);
        error = error ? error : perf_events_add(&watch->events, pid, watch->command != 0);
        watch->has_events = !error || error == ESRCH;
    }
    samples->method = watch->has_events ? "with perf events" : "with ptrace, without perf events";
    samples->tells_kernel_time = true;
    bool can_sample = watch->has_events || watch->can_stop;
    if (!can_sample) {
        append_format(problem, "process %d cannot be sampled: %s",
                      watch->command ? pid : watch->plan.pid, terminated(&no_stops));
        if (error && (error != EACCES || !watch->events.attributes.size)) {
            append(problem, "; and ");
            permission_explain_events(error, problem);
        }
    } else if (!watch->can_stop) {
        samples_note(samples, "%s, so waiting and time in the kernel may have no stack",
                     terminated(&no_stops));
    }
    buffer_deinit(&no_stops);
    return can_sample;
}

static void note_first_events(struct watch *watch, pid_t pid)
{
    struct watched_thread *first = watch_find_thread(watch, pid);
    if (first && watch->has_events)
        first->events_owner = pid;
}

static bool start_command(struct watch *watch, struct buffer *problem)
{
    struct launch launch;
    int error = launch_prepare(&launch, watch->plan.command);
    if (!error) {
        watch->command = launch.pid;
        launch_pass_signals_on(launch.pid);
        prepare_ourselves(watch);
        bool runs = choose_method(watch, launch.pid, problem);
        watch->start_ns = now_ns();
        struct watched_process *process =
            watch_add_process(watch, launch.pid, getpid(), watch->start_ns);
        struct watched_thread *thread =
            process ? watch_add_thread(watch, process, launch.pid, watch->start_ns) : NULL;
        if (thread) {
            watch_read_counters(thread, &thread->ledger.counters);
            thread->youth.is_young = watch->can_stop;
            process->has_new_program = true;
            note_first_events(watch, launch.pid);
        }
        error = launch_finish(&launch, runs && thread);
        if (!runs)
            return false;
        error = thread ? error : ENOMEM;
    }
    if (error)
        append_format(problem, "cannot run %s: %s", watch->plan.command[0], strerror(error));
    return !error;
}

/* The first look at all threads takes long if there are many, so it comes before the time that
 * counts. */
static bool find_process(struct watch *watch, struct buffer *problem)
{
    prepare_ourselves(watch);
    watch_add_running(watch, watch->plan.pid);
    if (watch->source.samples->failed || !watch->threads.bytes) {
        append_format(problem,
                      watch->source.samples->failed ? "out of memory for process %d"
                                                    : "process %d has ended",
                      watch->plan.pid);
        return false;
    }
    /* The thread that has the process's id may have ended. */
    pid_t first = POINTERS_IN(watched_thread, watch->threads)[0]->id;
    if (!choose_method(watch, first, problem))
        return false;
    note_first_events(watch, first);
    if (!watch->plan.is_one_look) {
        watch->is_settled = true;
        watch->source.samples->failed |=
            !rota_take_round(&watch->rota, true, look_at_thread, watch);
        stops_let_go(watch, now_ns() + NS_PER_S);
        samples_restart(watch->source.samples);
    }
    return true;
}

struct sample_source *outside_create(const struct outside_plan *plan, struct samples *samples,
                                     struct buffer *problem)
{
    struct watch *watch = NULL;
    int error = stops_fork_tracer();
    if (error)
        append_format(problem, "cannot start the sampler's process: %s", strerror(error));
    else if (!machine_of(false))
        append(problem, "a process without the runtime can be sampled only on x86 and AArch64");
    else if (access("/proc/self/schedstat", R_OK) != 0)
        append(problem, "sampling needs /proc, and a kernel with CONFIG_SCHED_INFO");
    else if (samples->failed || !(watch = malloc(sizeof *watch)))
        append(problem, "out of memory");
    if (!watch)
        return NULL;
    *watch = (struct watch){.source = {.samples = samples,
                                       .take_round = take_round,
                                       .wait = wait_until,
                                       .settle = settle,
                                       .destroy = destroy},
                            .plan = *plan,
                            .threads_by_id = KEYED_TABLE_OF(void *),
                            .files = {.samples = samples, .are_own = plan->command}};
    if (plan->command ? start_command(watch, problem) : find_process(watch, problem))
        return &watch->source;
    destroy(&watch->source);
    return NULL;
}

int outside_await_command(struct sample_source *source)
{
    enum { SIGNAL_STATUS = 128 };
    struct watch *watch = watch_of(source);
    perf_events_deinit(&watch->events);
    launch_pass_signals_on(watch->command);
    stops_let_go(watch, UINT64_MAX);
    siginfo_t ending = {0};
    waitid(P_PID, (id_t)watch->command, &ending, WEXITED | WNOWAIT);
    launch_pass_signals_on(0);
    waitpid(watch->command, NULL, 0);
    return ending.si_code == CLD_EXITED ? ending.si_status : SIGNAL_STATUS + ending.si_status;
}
