/* Stops a thread of another process by ptrace, and lets it go on as if nothing had happened. The
 * thread is traced only from the request until it is resumed, and the kernel resumes it if we end.
 * All calls about one thread must come from the same thread of ours. */
#ifndef TOOLS_CTL_PROCESS_LINUX_THREAD_STOP_H
#define TOOLS_CTL_PROCESS_LINUX_THREAD_STOP_H

#include "tools/ctl/process/linux/system_call.h"

struct stopped_thread {
    pid_t id;
    int signal;          /* one that the thread was about to take, and takes once it is resumed */
    bool is_job_stopped; /* a signal has stopped the whole process, which stays so */
    bool is_unfinished;  /* the stop may have cut its system call short */
    struct call_note note;
};

/* Asks the thread to stop, and does not wait. Returns 0 or an errno value: ESRCH if the thread has
 * ended, and EPERM if we may not trace it or someone else does. */
int thread_request_stop(pid_t id);

/* Returns 0 once the thread stands still and ptrace can read its registers, or ESRCH if it has
 * ended. A system call that the stop broke off will start again, with its whole timeout.
 * After ETIMEDOUT, as for a thread that waits for a disk, the thread will still stop later. Call
 * this again until it gives another answer. A deadline of 0 only looks. */
int thread_await_stop(struct stopped_thread *thread, pid_t id, uint64_t deadline_ns);

/* If the stop has cut a transfer short, the thread does the rest before its call returns. */
void thread_resume(const struct stopped_thread *thread);

/* The same, but returns true for a thread with such a rest, which stays traced. A signal handler
 * then ends the call and finds the program's own registers, exactly as without us. */
bool thread_resume_and_follow(const struct stopped_thread *thread);

/* Call this for that thread after each SIGCHLD, until it returns false. It does not wait. With
 * `lets_go` it soon does return false, and the thread finishes alone. */
bool thread_follow(pid_t id, bool lets_go);

/* A thread that calls exec takes the id of its process. Tells whether we trace the thread that has
 * this id now, which must then be awaited under it. */
bool thread_is_traced(pid_t id);

#endif
