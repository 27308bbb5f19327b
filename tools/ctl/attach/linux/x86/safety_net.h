/* SIGKILL can end a write to the process between two pages, and lets all threads go at once. So
 * while code is written, each thread has registers that lead it into the runtime. If it ever runs
 * with those, it waits there until the writer has finished that module. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_SAFETY_NET_H
#define TOOLS_CTL_ATTACH_LINUX_X86_SAFETY_NET_H

#include "tools/ctl/attach/linux/x86/held_threads.h"

/* Both do nothing if that has been done. The thread's registers must not change in between, and its
 * place must be right for the code before and after the write. Letting it go removes the net. */
void safety_net_spread(const struct remote *remote, struct held_thread *thread);
void safety_net_remove(struct held_thread *thread);

#endif
