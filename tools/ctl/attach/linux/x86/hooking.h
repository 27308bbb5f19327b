/* The two moments at which all threads stand still: when the hooks go in, and when they come out.
 * The runtime is not needed meanwhile, since a thread that is held may have one of its locks. One
 * thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_HOOKING_H
#define TOOLS_CTL_ATTACH_LINUX_X86_HOOKING_H

#include "tools/ctl/attach/linux/x86/orders.h"

/* Writes the hooks that the block lists, and has the writer record the calls that are open. */
bool hooking_begin(struct remote *remote, struct attach_block *block);

/* Gives the process its code back. In a runtime that was planted, it then waits for each thread to
 * leave the runtime, and makes the thread forget it. `lingering` becomes the id of a thread that
 * has not left, or 0. */
bool hooking_end(struct remote *remote, const struct attach_block *block, pid_t *lingering);

#endif
