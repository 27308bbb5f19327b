/* A signal handler may switch to another fiber, as a scheduler with time slices does. The place at
 * which the signal came is then in no thread's frames, and is found by searching the memory. One
 * thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_PARKED_FIBERS_H
#define TOOLS_CTL_ATTACH_LINUX_X86_PARKED_FIBERS_H

#include "tools/ctl/attach/linux/x86/remote.h"

/* The address of each word that holds such a pc, or did so once. A fiber's stack may be an array on
 * a thread's, but most that are found there are from handlers that have returned. */
struct parked_fibers {
    struct buffer apart, on_threads;
};

/* Reads all of the process's private memory, unless that has no handler for a signal that a
 * scheduler would use. `found` starts as all zero. */
void parked_fibers_find(const struct remote *remote, struct parked_fibers *found);

/* For when the threads are held. It reads only the kinds of memory in which some were found. */
void parked_fibers_find_again(const struct remote *remote, struct parked_fibers *found);

void parked_fibers_deinit(struct parked_fibers *found);

#endif
