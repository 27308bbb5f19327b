#include "tools/ctl/sampling/linux/stops.h"

#include <errno.h>
#include <signal.h>

#include "tools/ctl/process/linux/thread_stop.h"
#include "tools/platform/clock.h"

/* A thread on a processor stops within this time. Going to sleep for it would keep the thread
 * waiting until the sampler has woken up again. */
enum { SPIN_NS = 40000 };

/* Spinning is in vain while the thread waits for our own processor, so it is then seldom tried. */
enum { STOPS_PER_SPIN = 8 };

enum { LONGEST_STOP_NS = 200000, STOPS_PER_AVERAGE = 8 };

/* If stops keep missing the kernel, the time that perf events lack was not spent there. */
enum { MOST_KERNEL_PERIODS = 32 };

static int64_t clamp(int64_t value, int64_t most)
{
    return value < 0 ? 0 : value < most ? value : most;
}

/* A stop is no waiting of the program's, though the counters have a part of it as preempted and a
 * part as blocked. If the thread got a processor only once since the stop before, it has not
 * blocked at all, which tells how large the second part is at other times. */
static void count_stop(struct watch *watch, struct watched_thread *thread, struct counters counters,
                       uint64_t stopped_ns)
{
    struct ledger *ledger = &thread->ledger;
    ledger_count(ledger, counters, stopped_ns, thread->events_owner > 0);
    int64_t own_ns = ledger->owed_ns[STATE_BLOCKED] - thread->stopped_debt_ns;
    if (counters.slices == thread->stopped_slices + 1 && !thread->is_new)
        watch->stop_cost_ns +=
            (clamp(own_ns, LONGEST_STOP_NS) - watch->stop_cost_ns) / STOPS_PER_AVERAGE;
    else if (!thread->is_new)
        own_ns = watch->stop_cost_ns;
    ledger_move(ledger, STATE_PREEMPTED, STATE_RUNNING,
                clamp(ledger->owed_ns[STATE_PREEMPTED], SPIN_NS));
    uint64_t resumed_ns = now_ns();
    ledger_move(ledger, STATE_BLOCKED, STATE_RUNNING, own_ns);
    ledger->owed_ns[STATE_RUNNING] += (int64_t)(resumed_ns - stopped_ns);
    ledger->counted_ns = resumed_ns;
    thread->stopped_slices = counters.slices;
}

/* Perf events never sample a thread that lives for less than their period, so a new thread's first
 * sample comes from a stop. */
static void see_running(struct watched_thread *thread, uint32_t stack, bool was_in_kernel)
{
    struct ledger *ledger = &thread->ledger;
    if (thread->events_owner > 0 && thread->is_new)
        ledger_move(ledger, STATE_IN_KERNEL, STATE_RUNNING, ledger->owed_ns[STATE_IN_KERNEL]);
    if (thread->events_owner <= 0 || thread->is_new)
        ledger_see_running(ledger, stack, was_in_kernel ? STATE_IN_KERNEL : STATE_RUNNING);
    else if (was_in_kernel || ledger_owes(ledger, STATE_IN_KERNEL, MOST_KERNEL_PERIODS))
        ledger_see_unsampled(ledger, stack, was_in_kernel ? STATE_IN_KERNEL : STATE_RUNNING);
    thread->stopped_debt_ns = ledger->owed_ns[STATE_BLOCKED];
}

static void take_sample(struct watch *watch, struct watched_thread *thread,
                        const struct stopped_thread *stopped)
{
    uint64_t stopped_ns = now_ns();
    struct registers registers;
    struct counters counters;
    struct span copy = {0};
    bool was_in_kernel;
    bool is_read = machine_read_stopped(thread->id, &registers, &was_in_kernel) &&
                   watch_read_counters(thread, &counters);
    if (is_read)
        copy = watch_copy_stack(watch, thread, registers.values[registers.machine->sp]);
    thread_resume(stopped);
    if (!is_read || thread->has_ended)
        return;
    if (thread->stop == STOP_OF_BLOCKED) {
        ledger_see_blocked(&thread->ledger, watch_walk(watch, thread, &registers, copy,
                                                       was_in_kernel ? thread->system_call : 0));
        thread->wait_digest = watch_digest(thread, registers.values[registers.machine->sp], copy);
        /* The stop makes the thread move, which would lead to another. */
        thread->next_blocked_stop_ns = thread->wait_digest ? 0 : stopped_ns + NS_PER_S;
    } else if (was_in_kernel && registers.pc == thread->wait_pc && !watch->plan.is_one_look &&
               counters.delay_ns - thread->ledger.counters.delay_ns >
                   stopped_ns - thread->stop_round_ns) {
        /* It was not running when the round began, but had been woken and had no processor yet. */
        count_stop(watch, thread, counters, stopped_ns);
        ledger_see_waking(&thread->ledger);
        thread->stopped_debt_ns = thread->ledger.owed_ns[STATE_BLOCKED];
    } else {
        count_stop(watch, thread, counters, stopped_ns);
        see_running(thread, watch_walk(watch, thread, &registers, copy, 0), was_in_kernel);
    }
    thread->is_new = false;
}

/* Returns false if the thread has yet to stop. */
static bool try_to_finish(struct watch *watch, struct watched_thread *thread)
{
    struct stopped_thread stopped;
    int error = thread_await_stop(&stopped, thread->id, 0);
    if (!error)
        take_sample(watch, thread, &stopped);
    if (error != ETIMEDOUT)
        thread->stop = STOP_NONE;
    return error != ETIMEDOUT;
}

bool stops_request(struct watch *watch, struct watched_thread *thread, bool is_blocked)
{
    if (!watch->can_stop || !buffer_reserve(&watch->stopping, sizeof(void *)))
        return false;
    thread->stop_round_ns = watch->look_ns;
    thread->stop_ns = now_ns();
    int error = thread_request_stop(thread->id);
    if (error)
        return error == ESRCH;
    thread->stop = is_blocked ? STOP_OF_BLOCKED : STOP_OF_RUNNING;
    uint64_t spin_ns = thread->slow_stops++ % STOPS_PER_SPIN ? 0 : SPIN_NS;
    while (!try_to_finish(watch, thread)) {
        if (now_ns() > thread->stop_ns + spin_ns) {
            buffer_put(&watch->stopping, (const void *)&thread, sizeof(void *));
            return true;
        }
    }
    thread->slow_stops = 0;
    return true;
}

/* The kernel announces each stop with SIGCHLD, which outside_create has blocked. */
void stops_await(struct watch *watch, uint64_t until_ns)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (;;) {
        struct watched_thread **threads = POINTERS_IN(watched_thread, watch->stopping);
        size_t kept = 0;
        for (size_t i = 0; i < POINTER_COUNT(watch->stopping); i++)
            if (!try_to_finish(watch, threads[i]))
                threads[kept++] = threads[i];
        watch->stopping.bytes = kept * sizeof(void *);
        uint64_t now = now_ns();
        if (!kept || now >= until_ns)
            return;
        uint64_t ns = until_ns - now < NS_PER_MS ? until_ns - now : NS_PER_MS;
        sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = (long)ns});
    }
}
