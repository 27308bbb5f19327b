/* SIGKILL can end a write to the process between two pages, and lets all threads go at once. So
 * while code is written, each thread has registers that lead it into the runtime. If it ever runs
 * with those, it waits there until the writer has finished that module. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_SAFETY_NET_H
#define TOOLS_CTL_ATTACH_LINUX_X86_SAFETY_NET_H

#include "tools/ctl/attach/linux/x86/held_threads.h"

/* The threads' places must be right for the code before and after. */
void safety_net_spread(struct held_threads *held);
void safety_net_remove(const struct held_threads *held);

#endif
