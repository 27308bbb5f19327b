#include "tools/ctl/process/linux/thread_stop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/platform/clock.h"

/* In place of a signal, at the start or the end of a followed thread's system call. */
enum { AT_SYSTEM_CALL = SIGTRAP | 0x80 };

static bool has_ended(pid_t id)
{
    struct proc_stat stat;
    return !proc_read_process(id, &stat) || stat.state == 'Z' || stat.state == 'X';
}

/* An exec may give the id to another thread during the first try, even to one that we trace. One
 * that ends before the request is made must stop too, since it may have to be repeated. */
int thread_request_stop(pid_t id)
{
    int error = 0;
    for (int tries = 0; tries < 2; tries++) {
        error = ptrace(PTRACE_SEIZE, id, 0, (long)PTRACE_O_TRACEEXEC) == 0 ? 0 : errno;
        /* Once seized, this fails only for a thread that is ending, as thread_await_stop finds. */
        if (ptrace(PTRACE_INTERRUPT, id, 0, 0) == 0 || !error)
            return 0;
    }
    return has_ended(id) ? ESRCH : error;
}

/* The kernel announces a stop with SIGCHLD. The wait is short, since the signal may have come
 * already, or go to another thread of ours. */
static void await_news(pid_t id, siginfo_t *news)
{
    sigset_t child, before;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child, &before);
    if (waitid(P_PID, (id_t)id, news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && !news->si_pid)
        sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = NS_PER_MS});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A traced thread stays a zombie until we have waited for it, which holds up its process's exit or
 * exec. The first thread can be waited for only after all others. The status of our own child is
 * left for the code that started it. */
static void release_ended(pid_t id)
{
    struct proc_stat stat;
    struct proc_status status;
    bool is_first = proc_read_status(id, &status) && status.pid == id;
    if (!is_first || !proc_read_process(id, &stat) || stat.parent != getpid())
        waitpid(id, NULL, (is_first ? WNOHANG : 0) | __WALL);
}

int thread_await_stop(struct stopped_thread *thread, pid_t id, uint64_t deadline_ns)
{
    siginfo_t news;
    for (unsigned waits = 0;; await_news(id, &news), waits++) {
        news.si_pid = 0;
        /* __WCLONE admits traced threads, but not our own child if an exec has given its id to a
         * thread that we do not trace. */
        if (waitid(P_PID, (id_t)id, &news, WEXITED | WNOHANG | WNOWAIT | (int)__WCLONE) != 0)
            return ESRCH;
        /* The stop within an exec uses up the request for the one at its end. If the thread has
         * changed its id, it can be resumed only once that stop has been collected. */
        if (news.si_pid && news.si_code == CLD_TRAPPED &&
            news.si_status >> 8 == PTRACE_EVENT_EXEC) {
            waitid(P_PID, (id_t)id, &news, WSTOPPED | WNOHANG | __WALL);
            ptrace(PTRACE_INTERRUPT, id, 0, 0);
            ptrace(PTRACE_CONT, id, 0, 0);
        } else if (news.si_pid) {
            break;
        }
        /* The end of the first thread is no news while others live. */
        if (waits > 1 && has_ended(id)) {
            release_ended(id);
            return ESRCH;
        }
        if (now_ns() >= deadline_ns)
            return ETIMEDOUT;
    }
    if (news.si_code != CLD_TRAPPED) {
        release_ended(id);
        return ESRCH;
    }
    int signal = news.si_status & 0xff;
    bool is_event = news.si_status >> 8 == PTRACE_EVENT_STOP;
    *thread = (struct stopped_thread){
        .id = id,
        .signal = is_event ? 0 : signal,
        .is_job_stopped = is_event && signal != SIGTRAP,
    };
    thread->is_unfinished = signal != AT_SYSTEM_CALL && system_call_examine(id, &thread->note);
    return 0;
}

/* Whether the thread is about to take a signal that has a handler. */
static bool has_signal(pid_t id, int taken)
{
    struct buffer contents = {0};
    proc_read(id, "status", &contents);
    const char *status = terminated(&contents);
    uint64_t signals =
        (proc_signals_in(status, "\nSigPnd:") | proc_signals_in(status, "\nShdPnd:")) &
        ~proc_signals_in(status, "\nSigBlk:");
    signals |= taken ? UINT64_C(1) << (taken - 1) : 0;
    signals &= proc_signals_in(status, "\nSigCgt:");
    buffer_deinit(&contents);
    return signals != 0;
}

/* A signal with a handler would have cut the call short anyway. */
static bool resume(const struct stopped_thread *thread, bool may_follow)
{
    pid_t id = thread->id;
    if (thread->is_unfinished && !has_signal(id, thread->signal) &&
        system_call_finish(id, thread->note) && may_follow && !thread->is_job_stopped &&
        ptrace(PTRACE_SETOPTIONS, id, 0, (long)PTRACE_O_TRACESYSGOOD) == 0 &&
        ptrace(PTRACE_SYSCALL, id, 0, (long)thread->signal) == 0)
        return true;
    if (ptrace(PTRACE_DETACH, id, 0, (long)thread->signal) != 0)
        release_ended(id);
    return false;
}

void thread_resume(const struct stopped_thread *thread)
{
    resume(thread, false);
}

bool thread_resume_and_follow(const struct stopped_thread *thread)
{
    return resume(thread, true);
}

/* A call can be started again only from a stop on the way to a signal. Any other stop uses up a
 * request for one, so the request is repeated. */
bool thread_follow(pid_t id, bool lets_go)
{
    struct stopped_thread thread;
    if (lets_go)
        ptrace(PTRACE_INTERRUPT, id, 0, 0);
    int error = thread_await_stop(&thread, id, 0);
    if (error)
        return error == ETIMEDOUT;
    if (thread.signal != AT_SYSTEM_CALL)
        return resume(&thread, !lets_go);
    if (system_call_is_starting(id)) {
        ptrace(PTRACE_SYSCALL, id, 0, 0);
    } else {
        ptrace(PTRACE_INTERRUPT, id, 0, 0);
        ptrace(PTRACE_CONT, id, 0, 0);
    }
    return true;
}

bool thread_is_traced(pid_t id)
{
    return ptrace(PTRACE_INTERRUPT, id, 0, 0) == 0;
}
