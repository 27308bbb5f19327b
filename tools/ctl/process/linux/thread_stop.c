#include "tools/ctl/process/linux/thread_stop.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/ctl/process/processes.h"
#include "tools/platform/clock.h"

static bool has_ended(pid_t id)
{
    struct proc_stat stat;
    return !proc_read_process(id, &stat) || stat.state == 'Z' || stat.state == 'X';
}

int thread_request_stop(pid_t id)
{
    if (ptrace(PTRACE_SEIZE, id, 0, 0) == 0) {
        /* This fails only for a thread that is ending, which thread_await_stop finds out. */
        ptrace(PTRACE_INTERRUPT, id, 0, 0);
        return 0;
    }
    int error = errno;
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
        if (waitid(P_PID, (id_t)id, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
            return ESRCH;
        if (news.si_pid)
            break;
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
    thread_restart_system_call(id);
    return 0;
}

void thread_resume(const struct stopped_thread *thread)
{
    if (ptrace(PTRACE_DETACH, thread->id, 0, (long)thread->signal) != 0)
        release_ended(thread->id);
}
