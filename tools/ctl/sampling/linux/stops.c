#include "tools/ctl/sampling/linux/stops.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* If stops keep missing the kernel, the time that perf events lack was not spent there. */
enum { MOST_KERNEL_PERIODS = 32 };

/* The tracer gets this when its parent has ended. */
enum { ORPHANED = SIGUSR1 };

static const int DEFERRED[] = {ORPHANED, SIGTSTP, SIGINT, SIGTERM, SIGQUIT, SIGHUP};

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
    ledger_count(ledger, counters, stopped_ns, watch_relies_on_events(thread));
    int64_t own_ns = ledger->owed_ns[STATE_BLOCKED] - thread->stopped_debt_ns;
    if (counters.slices == thread->stopped_slices + 1 + thread->is_held && thread->stopped_slices)
        watch->stop_cost_ns +=
            (clamp(own_ns, LONGEST_STOP_NS) - watch->stop_cost_ns) / STOPS_PER_AVERAGE;
    else if (ledger->stacks[STATE_RUNNING] || !thread->youth.is_young)
        own_ns = watch->stop_cost_ns;
    ledger_move(ledger, STATE_PREEMPTED, STATE_RUNNING,
                clamp(ledger->owed_ns[STATE_PREEMPTED], SPIN_NS));
    uint64_t resumed_ns = now_ns();
    ledger_move(ledger, STATE_BLOCKED, STATE_RUNNING, own_ns);
    ledger->owed_ns[STATE_RUNNING] += (int64_t)(resumed_ns - stopped_ns);
    ledger->counted_ns = resumed_ns;
    thread->stopped_slices = counters.slices;
}

static void see_running(const struct watch *watch, struct watched_thread *thread, uint32_t stack,
                        bool was_in_kernel, bool was_waiting)
{
    struct ledger *ledger = &thread->ledger;
    enum thread_state state = was_in_kernel ? STATE_IN_KERNEL : STATE_RUNNING;
    if ((watch->is_settled && !ledger->stacks[STATE_RUNNING]) ||
        (thread->youth.is_young && was_waiting))
        ledger_see_preempted(ledger, stack);
    else if (thread->youth.is_young)
        brief_see(&watch->missed, ledger, &thread->youth, stack, state);
    else if (thread->events_owner <= 0)
        ledger_see_running(ledger, stack, state);
    else if (was_in_kernel || ledger_owes(ledger, STATE_IN_KERNEL, MOST_KERNEL_PERIODS))
        ledger_see_unsampled(ledger, stack, state);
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
    /* A brief process may be gone before its new code has been looked up. */
    if (is_read && thread->youth.is_young && thread->events_owner <= 0)
        process_space_find(&thread->process->space, registers.pc);
    thread->is_followed = thread_resume_and_follow(stopped);
    turns_give_way(&watch->turns);
    thread->stopped_stack = 0;
    if (!is_read || thread->has_ended)
        return;
    /* It was not running when the round began, but was waiting for a processor. */
    bool was_waiting =
        !watch->plan.is_one_look &&
        counters.delay_ns - thread->ledger.counters.delay_ns > stopped_ns - thread->stop_round_ns;
    if (thread->stop == STOP_OF_RUNNING)
        holds_note_stop(watch, thread, was_in_kernel);
    if (thread->stop == STOP_OF_BLOCKED) {
        ledger_see_blocked(&thread->ledger, watch_walk(watch, thread, &registers, copy,
                                                       was_in_kernel ? thread->system_call : 0));
        thread->wait_digest = watch_digest(thread, registers.values[registers.machine->sp], copy);
        /* The stop makes the thread move, which would lead to another. */
        thread->next_blocked_stop_ns = thread->wait_digest ? 0 : stopped_ns + NS_PER_S;
    } else if (was_in_kernel && registers.pc == thread->wait_pc && was_waiting) {
        count_stop(watch, thread, counters, stopped_ns);
        ledger_see_waking(&thread->ledger);
        thread->stopped_debt_ns = thread->ledger.owed_ns[STATE_BLOCKED];
    } else {
        count_stop(watch, thread, counters, stopped_ns);
        thread->stopped_stack = watch_walk(watch, thread, &registers, copy, 0);
        see_running(watch, thread, thread->stopped_stack, was_in_kernel, was_waiting);
    }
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
    thread->stop_round_ns = watch->look_ns;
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
        see_running(watch, thread, thread->stopped_stack, true, false);
    }
    if (thread->is_followed)
        return !is_blocked;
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
