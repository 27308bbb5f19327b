#include "tools/ctl/sampling/linux/stops.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "tools/ctl/process/linux/thread_stop.h"
#include "tools/ctl/sampling/linux/holds.h"
#include "tools/ctl/sampling/linux/launch.h"
#include "tools/platform/clock.h"

/* A thread on a processor stops within this time. Going to sleep for it would keep the thread
 * waiting until the sampler has woken up again. A virtual machine may take longer, which is worth
 * waiting for while the sampler gives way to others. */
enum { SPIN_NS = 40000, IDLE_SPIN_NS = 150000 };

/* Spinning is in vain while the thread waits for a processor, so on a crowded machine it is then
 * seldom tried. */
enum { STOPS_PER_SPIN = 8 };

enum { LONGEST_STOP_NS = 200000, STOPS_PER_AVERAGE = 8 };

/* A thread that a stop displaces waits so long for us, and as long again once it is resumed. */
enum { OWN_DELAY_NS = 30000 };

/* A late round may have had its processor for so long before its first look. */
enum { ROUND_LEAD_NS = 100000 };

enum { LEAST_SLEEP_NS = 3000 };

/* If stops keep missing the kernel, the time that perf events lack was not spent there. */
enum { MOST_KERNEL_PERIODS = 32 };

/* The tracer gets this when its parent has ended. */
enum { ORPHANED = SIGUSR1 };

static const int DEFERRED[] = {ORPHANED, SIGTSTP, SIGINT, SIGTERM, SIGQUIT, SIGHUP};

static int64_t clamp(int64_t value, int64_t most)
{
    return value < 0 ? 0 : value < most ? value : most;
}

/* What has been read of a thread while it stood still. */
struct reading {
    struct registers registers;
    struct counters counters;
    struct span copy;
    bool was_in_kernel;
    bool was_running; /* at the moment of the sample, and did not wait for a processor */
    uint64_t stopped_ns, resumed_ns;
};

/* A thread that needed a processor in order to stop was running only if we had just taken that from
 * it. But our timer's interrupt also ends sleeps that are nearly over. */
static bool was_running(struct watch *watch, struct watched_thread *thread,
                        const struct reading *reading)
{
    const struct counters *before = &thread->ledger.counters, *after = &reading->counters;
    uint64_t delay_ns = after->delay_ns - before->delay_ns;
    if (watch->plan.is_one_look || after->slices == before->slices)
        return true;
    if (thread->is_held)
        return thread->was_displaced;
    if (delay_ns > reading->stopped_ns - thread->stop_round_ns)
        return false;
    if (!reading->was_in_kernel)
        return true;
    if (!thread->ran_until_ns)
        return reading->registers.pc != thread->wait_pc;
    return less(watch_read_last_run(watch, thread), thread->ran_until_ns) <
           delay_ns + (after->run_ns - before->run_ns) + LEAST_SLEEP_NS;
}

/* A stop is no waiting of the program's, though the counters have a part of it as preempted and a
 * part as blocked. If the thread got a processor only once since the stop before, it has not
 * blocked at all, which tells how large the second part is at other times. */
static void count_stop(struct watch *watch, struct watched_thread *thread,
                       const struct reading *reading)
{
    struct ledger *ledger = &thread->ledger;
    struct counters before = ledger->counters;
    uint64_t delay_ns = less(reading->counters.delay_ns, before.delay_ns);
    ledger_count(ledger, reading->counters, reading->stopped_ns, watch_relies_on_events(thread));
    /* On a crowded machine the thread may stand still for long before we get to it. */
    uint64_t standing_ns =
        less(reading->stopped_ns - thread->stop_ns,
             delay_ns + less(reading->counters.run_ns, before.run_ns) + LONGEST_STOP_NS);
    ledger_move(ledger, STATE_BLOCKED, STATE_PREEMPTED, (int64_t)standing_ns);
    int64_t own_ns = ledger->owed_ns[STATE_BLOCKED] - thread->stopped_debt_ns;
    if (reading->was_running && before.slices == thread->stopped_slices + 1 &&
        thread->stopped_slices)
        watch->stop_cost_ns +=
            (clamp(own_ns, LONGEST_STOP_NS) - watch->stop_cost_ns) / STOPS_PER_AVERAGE;
    else if (ledger->stacks[STATE_RUNNING] || !thread->youth.is_young)
        own_ns = watch->stop_cost_ns;
    ledger_move(ledger, STATE_BLOCKED, STATE_RUNNING, own_ns);
    uint64_t own_delay_ns = reading->was_running ? least(delay_ns, OWN_DELAY_NS) : 0;
    ledger_move(ledger, STATE_PREEMPTED, STATE_RUNNING, (int64_t)own_delay_ns);
    ledger_see_delay(ledger, thread->stopped_stack, delay_ns - own_delay_ns + standing_ns,
                     !reading->was_running);
    ledger->owed_ns[STATE_RUNNING] += (int64_t)(reading->resumed_ns - reading->stopped_ns);
    ledger->counted_ns = reading->resumed_ns;
    ledger->queueing =
        (struct queueing){thread->stopped_stack, reading->resumed_ns, 0, OWN_DELAY_NS};
    thread->stopped_slices = reading->counters.slices;
}

static void see_stop(const struct watch *watch, struct watched_thread *thread, bool was_in_kernel,
                     bool was_running)
{
    struct ledger *ledger = &thread->ledger;
    uint32_t stack = thread->stopped_stack;
    enum thread_state state = was_in_kernel ? STATE_IN_KERNEL : STATE_RUNNING;
    if ((watch->is_settled && !ledger->stacks[STATE_RUNNING]) ||
        (thread->youth.is_young && !was_running))
        ledger_see_preempted(ledger, stack);
    else if (thread->youth.is_young)
        brief_see(&watch->missed, ledger, &thread->youth, stack, state);
    else if (was_running && thread->events_owner <= 0)
        ledger_see_running(ledger, stack, state);
    else if (was_running &&
             (was_in_kernel || ledger_owes(ledger, STATE_IN_KERNEL, MOST_KERNEL_PERIODS)))
        ledger_see_unsampled(ledger, stack, state);
    thread->stopped_debt_ns = ledger->owed_ns[STATE_BLOCKED];
}

static void take_sample(struct watch *watch, struct watched_thread *thread,
                        const struct stopped_thread *stopped)
{
    struct reading reading = {.stopped_ns = now_ns()};
    const struct registers *registers = &reading.registers;
    bool is_read = machine_read_stopped(thread->id, &reading.registers, &reading.was_in_kernel) &&
                   watch_read_counters(thread, &reading.counters);
    uint64_t sp = is_read ? registers->values[registers->machine->sp] : 0;
    if (is_read) {
        reading.copy = watch_copy_stack(watch, thread, sp);
        reading.was_running = was_running(watch, thread, &reading);
    }
    /* A brief process may be gone before its new code has been looked up. */
    if (is_read && thread->youth.is_young && thread->events_owner <= 0)
        process_space_find(&thread->process->space, registers->pc);
    reading.resumed_ns = now_ns();
    thread->is_followed = thread_resume_and_follow(stopped);
    turns_give_way(&watch->turns);
    thread->stopped_stack = 0;
    if (!is_read || thread->has_ended)
        return;
    if (thread->stop == STOP_OF_BLOCKED) {
        ledger_see_blocked(&thread->ledger,
                           watch_walk(watch, thread, registers, reading.copy,
                                      reading.was_in_kernel ? thread->system_call : 0));
        thread->wait_digest = watch_digest(thread, sp, reading.copy);
        /* The stop makes the thread move, which would lead to another. */
        thread->next_blocked_stop_ns = thread->wait_digest ? 0 : reading.stopped_ns + NS_PER_S;
        return;
    }
    holds_note_stop(watch, thread, reading.was_in_kernel);
    thread->stopped_stack = watch_walk(watch, thread, registers, reading.copy, 0);
    /* A thread that has been woken from its latest wait is still in that call. */
    uint32_t wait = thread->ledger.stacks[STATE_BLOCKED];
    if (!reading.was_running && wait && thread->system_call &&
        watch->source.samples->stacks.nodes[wait].parent == thread->stopped_stack)
        thread->stopped_stack = wait;
    count_stop(watch, thread, &reading);
    see_stop(watch, thread, reading.was_in_kernel, reading.was_running);
}

/* For a thread that is gone. If the first thread is being stopped too, that stop serves for both.
 */
static bool has_called_exec(const struct watch *watch, const struct watched_thread *thread)
{
    const struct watched_thread *first = watch_find_thread(watch, thread->process->pid);
    return !(first && (first->stop || first->is_followed)) &&
           thread_is_traced(thread->process->pid);
}

/* Returns true while the thread is traced. */
static bool attend(struct watch *watch, struct watched_thread *thread, bool lets_go)
{
    if (thread->is_followed) {
        thread->is_followed = thread_follow(thread->id, lets_go);
        return thread->is_followed;
    }
    struct stopped_thread stopped;
    int error = thread_await_stop(&stopped, thread->id, 0);
    if (error == ETIMEDOUT)
        return true;
    if (!error)
        take_sample(watch, thread, &stopped);
    else if (has_called_exec(watch, thread)) {
        error = thread_await_stop(&stopped, thread->process->pid, 0);
        if (error == ETIMEDOUT)
            return true;
        if (!error)
            thread_resume(&stopped);
    }
    thread->stop = STOP_NONE;
    return thread->is_followed;
}

static void mask_signal(int how, int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigprocmask(how, &one, NULL);
}

static void defer_signals(struct watch *watch, bool defers)
{
    for (size_t i = 0; i < sizeof DEFERRED / sizeof *DEFERRED && watch->defers_signals != defers;
         i++)
        mask_signal(defers ? SIG_BLOCK : SIG_UNBLOCK, DEFERRED[i]);
    watch->defers_signals = defers;
}

static bool has_deferred_signal(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < sizeof DEFERRED / sizeof *DEFERRED; i++)
        if (sigismember(&pending, DEFERRED[i]))
            return true;
    return false;
}

static const struct watch *volatile seizing;

/* Seizing a thread waits for an exec in its process, and that waits until we have collected the
 * traced threads that it has ended. */
static void collect_ended(int unused)
{
    (void)unused;
    int error = errno;
    for (size_t i = 0; seizing && i < POINTER_COUNT(seizing->stopping); i++) {
        const struct watched_thread *thread = POINTERS_IN(watched_thread, seizing->stopping)[i];
        siginfo_t news = {0};
        if (thread->id != thread->process->pid &&
            waitid(P_PID, (id_t)thread->id, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
            news.si_pid && news.si_code != CLD_TRAPPED)
            waitpid(thread->id, NULL, WNOHANG | __WALL);
    }
    errno = error;
}

static int seize(const struct watch *watch, pid_t id)
{
    if (!watch->stopping.bytes)
        return thread_request_stop(id);
    seizing = watch;
    mask_signal(SIG_UNBLOCK, SIGCHLD);
    int error = thread_request_stop(id);
    mask_signal(SIG_BLOCK, SIGCHLD);
    seizing = NULL;
    return error;
}

int stops_post(struct watch *watch, struct watched_thread *thread, bool is_blocked)
{
    if (!watch->can_stop || !buffer_reserve(&watch->stopping, sizeof(void *)))
        return EPERM;
    defer_signals(watch, true);
    thread->stop_round_ns = greatest(less(watch->look_ns, ROUND_LEAD_NS), watch->source.awaited_ns);
    thread->stop_ns = now_ns();
    thread->is_held = false;
    int error = seize(watch, thread->id);
    if (error)
        return error;
    thread->stop = is_blocked ? STOP_OF_BLOCKED : STOP_OF_RUNNING;
    buffer_put(&watch->stopping, (const void *)&thread, sizeof(void *));
    return 0;
}

void stops_collect(struct watch *watch, struct watched_thread *thread)
{
    uint64_t spin_ns = !watch->turns.are_short                 ? IDLE_SPIN_NS
                       : thread->slow_stops++ % STOPS_PER_SPIN ? 0
                                                               : SPIN_NS;
    while (attend(watch, thread, false)) {
        if (now_ns() > thread->stop_ns + spin_ns)
            return;
        turns_give_way(&watch->turns);
    }
    thread->slow_stops = 0;
    struct watched_thread **threads = POINTERS_IN(watched_thread, watch->stopping);
    size_t last = POINTER_COUNT(watch->stopping) - 1, at = last;
    while (threads[at] != thread)
        at--;
    threads[at] = threads[last];
    watch->stopping.bytes -= sizeof(void *);
}

bool stops_request(struct watch *watch, struct watched_thread *thread, bool is_blocked)
{
    /* A followed thread is still in the call in which it was stopped. */
    if (thread->is_followed && !is_blocked && thread->stopped_stack) {
        watch->source.samples->count++;
        see_stop(watch, thread, true, true);
    }
    if (thread->is_followed)
        return !is_blocked;
    bool may_be_waking = !is_blocked && thread->stops_to_hold && thread->wait_pc;
    thread->ran_until_ns = may_be_waking ? watch_read_last_run(watch, thread) : 0;
    if (may_be_waking && !watch_is_ready(thread))
        return true;
    int error = stops_post(watch, thread, is_blocked);
    if (!error)
        stops_collect(watch, thread);
    return !error || error == ESRCH;
}

/* The kernel announces each stop with SIGCHLD, which is blocked. */
static void attend_all(struct watch *watch, uint64_t until_ns, bool lets_go)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (;;) {
        struct watched_thread **threads = POINTERS_IN(watched_thread, watch->stopping);
        size_t kept = 0;
        for (size_t i = 0; i < POINTER_COUNT(watch->stopping); i++)
            if (attend(watch, threads[i], lets_go))
                threads[kept++] = threads[i];
        watch->stopping.bytes = kept * sizeof(void *);
        uint64_t now = now_ns();
        if (!kept || now >= until_ns)
            return;
        uint64_t ns = until_ns - now < NS_PER_MS ? until_ns - now : NS_PER_MS;
        sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = (long)ns});
    }
}

void stops_await(struct watch *watch, uint64_t until_ns)
{
    attend_all(watch, until_ns, false);
    if (watch->defers_signals && has_deferred_signal())
        stops_let_go(watch, now_ns() + NS_PER_S);
}

void stops_let_go(struct watch *watch, uint64_t until_ns)
{
    attend_all(watch, until_ns, true);
    defer_signals(watch, false);
}

int stops_fork_tracer(void)
{
    static bool is_tracer;
    if (is_tracer)
        return 0;
    struct sigaction before;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    pid_t parent = getpid(), tracer = fork();
    if (tracer < 0)
        return errno;
    if (tracer == 0) {
        is_tracer = true;
        sigaction(SIGCHLD, &before, NULL);
        prctl(PR_SET_PDEATHSIG, ORPHANED);
        if (getppid() != parent)
            _exit(1);
        return 0;
    }
    int status = 0;
    launch_pass_signals_on(tracer);
    while (waitpid(tracer, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status)) {
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

void stops_prepare(void)
{
    mask_signal(SIG_BLOCK, SIGCHLD);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = collect_ended, .sa_flags = SA_RESTART},
              NULL);
    signal(ORPHANED, SIG_DFL);
    mask_signal(SIG_UNBLOCK, ORPHANED);
}
