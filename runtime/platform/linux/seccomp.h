/* Keeps the runtime's system calls within the program's seccomp filters, which may end the whole
 * process for a call that they do not know. */
#ifndef RUNTIME_PLATFORM_LINUX_SECCOMP_H
#define RUNTIME_PLATFORM_LINUX_SECCOMP_H

#include <stdbool.h>

struct seccomp_filter;

/* Copies the `struct sock_fprog` that the program is about to install. NULL if it cannot be read.
 * With signals blocked. */
struct seccomp_filter *seccomp_copy(const void *program);

/* From now on, SYSCALL fails with EPERM where this filter would end the caller. A filter for one
 * thread holds for all threads of the program here, but not for the hidden thread. */
void seccomp_obey(struct seccomp_filter *filter);
void seccomp_extend_to_hidden_thread(void);

/* For a call that cannot go through SYSCALL. */
bool seccomp_forbids(long number, long first_argument);

/* For a filter that the kernel has refused. */
void seccomp_disregard(struct seccomp_filter *filter);

/* For the hidden thread. Whether the filters that the program started with let it call the
 * scheduler. They cannot be read, so the first call has a short-lived child try. */
bool seccomp_allows_scheduling(void);

#endif
