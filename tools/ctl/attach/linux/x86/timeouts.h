/* The kernel starts some waits again with their whole timeout, which would make a program's timers
 * late. The scheduler knows since when a thread has slept, but only until a stop wakes it. One
 * thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_TIMEOUTS_H
#define TOOLS_CTL_ATTACH_LINUX_X86_TIMEOUTS_H

#include <sys/user.h>

#include "tools/ctl/attach/linux/x86/remote.h"

/* Before a sleeping thread is asked to stop. */
void timeouts_look(const struct remote *remote, pid_t id);

/* Once it has stopped: the time at which its wait should end, or 0 if that is unknown. */
uint64_t timeouts_deadline_ns(const struct remote *remote, pid_t id,
                              const struct user_regs_struct *registers);

/* Changes the registers of that wait so that it ends then. All but epoll_wait need the runtime's
 * finish_transfer for that. */
void timeouts_shorten(const struct remote *remote, struct user_regs_struct *registers,
                      uint64_t deadline_ns);

#endif
