/* Stops a thread of another process by ptrace, and lets it go on as if nothing had happened. The
 * thread is traced only from the request until it is resumed, and the kernel resumes it if we end.
 * All calls about one thread must come from the same thread of ours. */
#ifndef TOOLS_CTL_PROCESS_LINUX_THREAD_STOP_H
#define TOOLS_CTL_PROCESS_LINUX_THREAD_STOP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct stopped_thread {
    pid_t id;
    int signal;          /* one that the thread was about to take, and takes once it is resumed */
    bool is_job_stopped; /* a signal has stopped the whole process, which stays so */
};

/* Asks the thread to stop, and does not wait. Returns 0 or an errno value: ESRCH if the thread has
 * ended, and EPERM if we may not trace it or someone else does. */
int thread_request_stop(pid_t id);

/* Returns 0 once the thread stands still and ptrace can read its registers, or ESRCH if it has
 * ended. A system call that the stop broke off will start again, with its whole timeout.
 * After ETIMEDOUT, as for a thread that waits for a disk, the thread will still stop later. Call
 * this again until it gives another answer. A deadline of 0 only looks. */
int thread_await_stop(struct stopped_thread *thread, pid_t id, uint64_t deadline_ns);

void thread_resume(const struct stopped_thread *thread);

/* Keeps EINTR from a thread that has just stopped. Each processor's folder has its own. */
void thread_restart_system_call(pid_t id);

#endif
