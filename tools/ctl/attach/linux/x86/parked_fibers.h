/* A signal handler may switch to another fiber, as a scheduler with time slices does. The place at
 * which the signal came is then in no thread's frames, and is found by searching the memory. One
 * thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_PARKED_FIBERS_H
#define TOOLS_CTL_ATTACH_LINUX_X86_PARKED_FIBERS_H

#include "tools/ctl/attach/linux/x86/remote.h"

/* A word that holds such a pc, or did so once. */
struct parked_pc {
    uint64_t address;
    uint64_t start, end; /* of its mapping */
    /* A fiber's stack may be an array on a thread's, but most that are found there are from
     * handlers that have returned. */
    enum { APART, ON_THREAD, ON_FIRST_THREAD } place;
};

struct parked_fibers {
    struct buffer pcs;
    uint64_t pages; /* that were read */
};

#define FOR_EACH_PARKED(parked, found)                                                             \
    for (const struct parked_pc *(parked) = (const void *)(found)->pcs.data;                       \
         (const uint8_t *)(parked) != (found)->pcs.data + (found)->pcs.bytes; (parked)++)

/* Reads all of the process's private memory. `found` starts as all zero. */
void parked_fibers_find(const struct remote *remote, struct parked_fibers *found);

/* For when the threads are held. Unless the process is small, it reads only the kinds of memory in
 * which some were found. */
void parked_fibers_find_again(const struct remote *remote, struct parked_fibers *found);

#endif
