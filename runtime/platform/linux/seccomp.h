/* Keeps the runtime's system calls within the program's seccomp filters, which may end the whole
 * process for a call that they do not know. */
#ifndef RUNTIME_PLATFORM_LINUX_SECCOMP_H
#define RUNTIME_PLATFORM_LINUX_SECCOMP_H

#include <stdbool.h>

struct seccomp_filter;

/* Copies the `struct sock_fprog` that the program is about to install. NULL if it cannot be read.
 * With signals blocked. */
struct seccomp_filter *seccomp_copy(const void *program);

/* From now on, SYSCALL fails with EPERM where this filter would end the caller. The filter holds
 * for the calling thread, and for threads that the runtime has not met yet, which may have
 * inherited it. The first step of a filter for all threads is seccomp_extend_to_hidden_thread, on
 * that thread. */
void seccomp_obey(struct seccomp_filter *filter, bool is_for_all_threads);
void seccomp_extend_to_hidden_thread(struct seccomp_filter *filter);

/* For a filter that the kernel has refused. */
void seccomp_disregard(struct seccomp_filter *filter);

/* A thread of the program calls the first whenever it enters the runtime, and the second before it
 * starts the hidden thread, which inherits its filters. */
void seccomp_meet_thread(void);
void seccomp_pass_to_hidden_thread(void);

/* For a copy of the process that has unmapped the copies of the filters. */
void seccomp_forget_filters(void);

/* For a call that cannot go through SYSCALL. */
bool seccomp_forbids(long number, long first_argument);

/* Whether a filter that is not obeyed yet would end the caller of this system call, or refuse it.
 */
bool seccomp_would_stop(const struct seccomp_filter *filter, long number);

/* Makes SYSCALL fail with EPERM for this call, whatever its arguments. */
void seccomp_forbid(long number);

#endif
