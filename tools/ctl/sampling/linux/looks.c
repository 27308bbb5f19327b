#include "tools/ctl/sampling/linux/looks.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/arithmetic.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/sampling/linux/holds.h"
#include "tools/ctl/sampling/linux/stops.h"
#include "tools/platform/clock.h"

enum { NAME_INTERVAL_MS = 100 };

/* Where perf events do not sample the kernel, a stop looks for its time once so much is owed. */
enum { KERNEL_PERIODS = 3 };

/* How many bursts of running tell whether a thread is restless, and how many of them a period of
 * running has at least if it is, and at most if it has calmed down. */
enum { JUDGED_BURSTS = 100, RESTLESS_BURSTS = 10, CALM_BURSTS = 4 };

/* A thread counts as one that often blocks for BLOCKING_PERIODS after it was seen blocked. Chance
 * does not let it run for UNSEEN_PERIODS without a sample. */
enum { BLOCKING_PERIODS = 100, UNSEEN_PERIODS = 12 };

/* Giving way to a burst may make a round late by this part of a period. */
enum { LATE_PARTS = 4 };

/* The file "syscall". */
struct wait {
    enum { WAIT_HAS_ENDED, WAIT_IS_HIDDEN, WAIT_IS_OVER, WAIT_GOES_ON } standing;
    long number; /* negative outside a system call, as in a page fault */
    uint64_t arguments[6], sp, pc;
};

static struct wait read_wait(const struct watched_thread *thread)
{
    char text[256], *rest;
    if (!watch_read_file(thread, FILE_OF_WAIT, text, sizeof text))
        return (struct wait){.standing = errno == EPERM || errno == EACCES ? WAIT_IS_HIDDEN
                                                                           : WAIT_HAS_ENDED};
    struct wait wait = {WAIT_GOES_ON, strtol(text, &rest, 10), {0}, 0, 0};
    if (rest == text)
        return (struct wait){.standing = WAIT_IS_OVER};
    for (size_t i = 0; i < 6 && wait.number >= 0; i++)
        wait.arguments[i] = strtoull(rest, &rest, 16);
    wait.sp = strtoull(rest, &rest, 16);
    wait.pc = strtoull(rest, &rest, 16);
    wait.standing = wait.sp || wait.pc ? WAIT_GOES_ON : WAIT_HAS_ENDED;
    return wait;
}

static bool is_among(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static bool is_pipe(const struct watched_thread *thread, int descriptor)
{
    struct stat status;
    return stat(proc_path(thread->id, "fd/%d", descriptor).text, &status) == 0 &&
           S_ISFIFO(status.st_mode);
}

/* After a stop, the kernel goes on with these calls for the time that they had left. A socket's or
 * a terminal's timeout would begin anew. */
static bool is_safe_to_stop(const struct watched_thread *thread, const char *name,
                            const struct wait *wait)
{
    if (strcmp(name, "read") == 0)
        return is_pipe(thread, (int)wait->arguments[0]);
    static const char *const RESUMED[] = {
        "futex",         "nanosleep",       "clock_nanosleep", "poll",  "ppoll",
        "select",        "_newselect",      "pselect",         "wait",  "pause",
        "rt_sigsuspend", "restart_syscall", "flock",           "fcntl", NULL};
    bool has_no_timeout = strcmp(name, "epoll_wait") == 0 && (int)wait->arguments[3] < 0;
    return wait->number < 0 || has_no_timeout || is_among(name, RESUMED);
}

/* A stop makes these calls return with what they have sent so far. */
static bool is_transfer(const char *name)
{
    static const char *const TRANSFERS[] = {"write", "send", "splice", NULL};
    return is_among(name, TRANSFERS);
}

static const struct machine *machine_at(struct watched_thread *thread, uint64_t pc)
{
    const struct mapping *mapping = process_space_find(&thread->process->space, pc);
    const struct machine *machine =
        machine_of(mapping && mapping->file && mapping->file->is_32_bit);
    return machine ? machine : machine_of(false);
}

static void see_wait(struct watch *watch, struct watched_thread *thread, const struct wait *wait,
                     struct span copy, bool is_same)
{
    const struct machine *machine = machine_at(thread, wait->pc);
    char number[24];
    snprintf(number, sizeof number, "%ld", wait->number);
    const char *name =
        (size_t)wait->number < *machine->system_call_count && machine->system_calls[wait->number]
            ? machine->system_calls[wait->number]
            : number;
    if (is_transfer(name))
        thread->transferring_ns = thread->ledger.counted_ns;
    struct samples *samples = watch->source.samples;
    struct ledger *ledger = &thread->ledger;
    /* After a stop the thread goes back to the same wait, though under another call's name. */
    if (is_same && (wait->number == thread->wait_number || strcmp(name, "restart_syscall") == 0)) {
        samples->count++;
        ledger_see_blocked(ledger, ledger->stacks[STATE_BLOCKED]);
        return;
    }
    struct registers registers = {.machine = machine, .pc = wait->pc};
    registers_set(&registers, machine->sp, wait->sp);
    for (size_t i = 0; i < KEPT_ARGUMENTS && wait->number >= 0; i++)
        registers_set(&registers, machine->arguments[i], wait->arguments[i]);
    thread->wait_pc = wait->pc;
    thread->wait_number = wait->number;
    thread->system_call = wait->number < 0 ? 0 : samples_system_call(samples, name);
    uint32_t stack = watch_walk(watch, thread, &registers, copy, thread->system_call);
    thread->wait_digest = watch_digest(thread, wait->sp, copy);
    if (!thread->stack_end && watch->walk.lacks_register && is_safe_to_stop(thread, name, wait) &&
        ledger->counted_ns >= thread->next_blocked_stop_ns && stops_request(watch, thread, true)) {
        samples->count--;
        samples->cut_count--;
        return;
    }
    ledger_see_blocked(ledger, stack);
}

/* The copy counts only if the thread has not got a processor while it was made, or if it equals
 * the one before. */
static void look_at_blocked(struct watch *watch, struct watched_thread *thread,
                            const struct wait *wait)
{
    struct span copy = watch_copy_stack(watch, thread, wait->sp);
    /* For a moment after its end, a thread seems to wait in its last system call. */
    if (!copy.bytes && !watch_read_name(watch, thread)) {
        watch_end_thread(watch, thread, thread->ledger.counted_ns);
        return;
    }
    bool is_same = thread->wait_digest && wait->pc == thread->wait_pc &&
                   watch_digest(thread, wait->sp, copy) == thread->wait_digest;
    struct counters counters = thread->ledger.counters;
    if (!is_same && (!watch_read_counters(thread, &counters) ||
                     counters.slices != thread->ledger.counters.slices))
        return;
    ledger_count(&thread->ledger, counters, now_ns(), watch_relies_on_events(thread));
    thread->is_blocked = true;
    thread->still_ns = thread->ledger.counted_ns;
    see_wait(watch, thread, wait, copy, is_same);
    thread->stopped_debt_ns = 0;
}

static void look_at_hidden(struct watch *watch, struct watched_thread *thread, bool has_moved)
{
    struct samples *samples = watch->source.samples;
    struct ledger *ledger = &thread->ledger;
    samples_note(samples, "ptrace is not allowed on process %d, so some of its time has no stack",
                 thread->process->pid);
    if (!has_moved && !watch_read_name(watch, thread)) {
        watch_end_thread(watch, thread, ledger->counted_ns);
    } else if (!has_moved && samples_thread(samples, ledger->thread)->letter != 'R') {
        thread->is_blocked = true;
        thread->still_ns = ledger->counted_ns;
        ledger_see_blocked(ledger, samples_unknown_stack(samples));
    } else if (thread->events_owner <= 0) {
        thread->youth.is_young = false;
        ledger_see_running(ledger, samples_unknown_stack(samples), STATE_RUNNING);
    } else if (ledger_owes(ledger, STATE_IN_KERNEL, KERNEL_PERIODS)) {
        ledger_see_unsampled(ledger, samples_unknown_stack(samples), STATE_IN_KERNEL);
    }
}

static void look_for_kernel_time(struct watch *watch, struct watched_thread *thread)
{
    struct ledger *ledger = &thread->ledger;
    uint64_t now = ledger->counted_ns;
    if (!ledger_owes(ledger, STATE_IN_KERNEL, KERNEL_PERIODS) ||
        now < thread->kernel_look_ns + KERNEL_PERIODS * watch->source.samples->period_ns)
        return;
    thread->kernel_look_ns = now;
    if (watch->events.sees_kernel)
        ledger_move(ledger, STATE_IN_KERNEL, STATE_RUNNING, ledger->owed_ns[STATE_IN_KERNEL]);
    else if (thread->transferring_ns && now < thread->transferring_ns + NS_PER_S / 10)
        ledger_see_unsampled(ledger, ledger->stacks[STATE_BLOCKED], STATE_IN_KERNEL);
    else if (!holds_take_on(watch, thread) && !stops_request(watch, thread, false))
        ledger_see_unsampled(ledger, samples_unknown_stack(watch->source.samples), STATE_IN_KERNEL);
}

/* Perf events say nothing of where a thread waits for a processor. */
static bool needs_stop_in_queue(const struct watch *watch, const struct watched_thread *thread)
{
    return thread->off_since_ns && thread->off_since_ns < watch->source.awaited_ns &&
           ledger_is_contended(&thread->ledger);
}

/* A thread is not stopped again before it has had a processor, or it might never get on. */
static void look_at_running(struct watch *watch, struct watched_thread *thread)
{
    struct samples *samples = watch->source.samples;
    bool is_due = thread->is_followed || watch->plan.is_one_look ||
                  (!ledger_still_queues(&thread->ledger) && thread->ledger.counters.slices);
    if (!is_due || holds_will_stop(thread))
        return;
    if (!watch_relies_on_events(thread)) {
        if (stops_request(watch, thread, false) || thread->events_owner > 0)
            return;
        samples_note(
            samples,
            "a debugger or another tracer has process %d, so some of its running time has no stack",
            thread->process->pid);
        thread->youth.is_young = false;
        ledger_see_running(&thread->ledger, samples_unknown_stack(samples), STATE_RUNNING);
    } else if (!needs_stop_in_queue(watch, thread) || !stops_request(watch, thread, false)) {
        look_for_kernel_time(watch, thread);
    }
}

/* If the sampler has waited for the processor of a thread that often blocks, the thread itself has
 * set the moment of this round. Short bursts make no round late, but none of them may be seen. */
static void check_moment(struct watch *watch, struct watched_thread *thread, uint64_t run_ns)
{
    struct samples *samples = watch->source.samples;
    if (watch_relies_on_events(thread) || !thread->wait_pc ||
        watch->look_ns > thread->still_ns + BLOCKING_PERIODS * samples->period_ns)
        return;
    uint64_t late_ns = less(watch->look_ns, watch->source.awaited_ns);
    if (ledger_owes(&thread->ledger, STATE_RUNNING, UNSEEN_PERIODS))
        turns_insist(&watch->turns);
    if (!watch->is_late || watch_read_processor(watch, thread) != sched_getcpu())
        return;
    /* The thread may have run at the moments of all rounds since the one that was due. */
    uint64_t lost_ns = greatest(late_ns, samples->period_ns);
    samples->doubt_ns += (int64_t)(run_ns < late_ns ? run_ns : lost_ns);
    if (run_ns >= late_ns && late_ns > samples->period_ns / LATE_PARTS)
        turns_insist(&watch->turns);
}

/* Those that inherited the events lose them too, and get their own once they run. */
static void remove_events(struct watch *watch, pid_t owner)
{
    perf_events_remove(&watch->events, owner);
    watch->files.lacks_reports = true;
    for (size_t i = 0; i < POINTER_COUNT(watch->threads); i++) {
        struct watched_thread *thread = POINTERS_IN(watched_thread, watch->threads)[i];
        if (thread->events_owner != owner)
            continue;
        thread->events_owner = 0;
        ledger_move(&thread->ledger, STATE_IN_KERNEL, STATE_RUNNING,
                    thread->ledger.owed_ns[STATE_IN_KERNEL]);
    }
}

/* An event's timer is set and cancelled in each burst. For a server's thread that costs more than
 * stops do, which it would need anyway for its time in the kernel. */
static void judge_bursts(struct watch *watch, struct watched_thread *thread)
{
    const struct ledger *ledger = &thread->ledger;
    uint64_t period_ns = watch->source.samples->period_ns;
    uint64_t bursts = ledger->counters.slices - thread->judged.slices;
    if (bursts < JUDGED_BURSTS)
        return;
    uint64_t burst_ns = (ledger->counters.run_ns - thread->judged.run_ns) / bursts;
    if (watch->turns.hurried_rounds)
        thread->is_restless = false; /* The events may be needed for brief threads. */
    else if (thread->is_restless)
        thread->is_restless = burst_ns < period_ns / CALM_BURSTS;
    else if (burst_ns < period_ns / RESTLESS_BURSTS)
        thread->is_restless = (ledger->counted_ns - thread->judged_ns) / bursts < period_ns;
    thread->judged = ledger->counters;
    thread->judged_ns = ledger->counted_ns;
    if (thread->is_restless && thread->events_owner > 0)
        remove_events(watch, thread->events_owner);
}

/* A thread gets events only once it runs, since each takes a descriptor for each processor. */
static void follow(struct watch *watch, struct watched_thread *thread)
{
    bool had_events = thread->events_owner > 0;
    watch_keep_open(watch, thread, FILE_OF_WAIT);
    /* By the next round, another brief thread may have taken this one's place in the count. */
    if (thread->youth.is_young && !had_events)
        thread->process->listed_links = 0;
    if (watch->has_events && watch->can_stop && !watch->events.sees_kernel)
        judge_bursts(watch, thread);
    if (watch->has_events && !thread->events_owner && !thread->is_restless)
        thread->events_owner = perf_events_add(&watch->events, thread->id, false) ? -1 : thread->id;
    if (had_events)
        return;
    watch_find_children(watch, thread);
    if (thread->ledger.counted_ns > thread->named_ns + NAME_INTERVAL_MS * NS_PER_MS ||
        thread->ledger.counters.slices < 4)
        watch_read_name(watch, thread);
}

enum look look_at_thread(void *context, uint32_t index)
{
    struct watch *watch = context;
    if (watch->source.samples->failed)
        return LOOK_STILL;
    struct watched_thread *thread = POINTERS_IN(watched_thread, watch->threads)[index];
    struct ledger *ledger = &thread->ledger;
    struct counters counters;
    if (thread->stop || (thread->looked_ns && thread->looked_ns == watch->look_ns))
        return LOOK_MOVED;
    if (watch->plan.is_one_look && (ledger->stacks[STATE_RUNNING] || ledger->stacks[STATE_BLOCKED]))
        return LOOK_STILL;
    /* As in take_end, the first thread may go on without its events. */
    if (thread->youth.is_young && thread->youth.end_ns && thread->id == thread->process->pid)
        watch_close_ledger(watch, thread, thread->youth.end_ns);
    else if (thread->youth.is_young && thread->youth.end_ns)
        watch_end_thread(watch, thread, thread->youth.end_ns);
    if (thread->has_moved)
        turns_give_way(&watch->turns);
    if (thread->has_ended || !watch_read_counters(thread, &counters)) {
        watch_end_thread(watch, thread, now_ns());
        return LOOK_GONE;
    }
    bool has_moved =
        counters.slices != ledger->counters.slices || counters.run_ns != ledger->counters.run_ns;
    thread->has_moved = has_moved;
    if (thread->is_blocked && !has_moved) {
        thread->still_ns = now_ns();
        return LOOK_STILL;
    }
    if (thread->is_blocked)
        ledger_stay_blocked(ledger, thread->still_ns);
    thread->is_blocked = false;

    check_moment(watch, thread, less(counters.run_ns, ledger->counters.run_ns));
    uint64_t now = now_ns();
    struct wait wait = read_wait(thread);
    if (wait.standing != WAIT_HAS_ENDED)
        ledger_count(ledger, counters, now, watch_relies_on_events(thread));
    if (wait.standing == WAIT_HAS_ENDED)
        watch_end_thread(watch, thread, now);
    else if (wait.standing == WAIT_GOES_ON)
        look_at_blocked(watch, thread, &wait);
    else if (wait.standing == WAIT_IS_HIDDEN)
        look_at_hidden(watch, thread, has_moved);
    else if (!watch->is_settled)
        look_at_running(watch, thread);
    else if (!ledger->stacks[STATE_RUNNING] && watch->source.rounds)
        stops_request(watch, thread, false); /* It has waited for a processor all the time. */
    if (thread->has_ended)
        return LOOK_GONE;
    if (has_moved || !thread->is_blocked)
        follow(watch, thread);
    return has_moved || !thread->is_blocked ? LOOK_MOVED : LOOK_STILL;
}
