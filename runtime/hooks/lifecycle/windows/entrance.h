/* After a detach, the runtime starts afresh while the program runs on. A thread whose next
 * instruction is in the runtime can be seen to be there, but not one that has called the system
 * from there. So each way into the runtime that may call the system is counted. Any thread. */
#ifndef RUNTIME_HOOKS_LIFECYCLE_WINDOWS_ENTRANCE_H
#define RUNTIME_HOOKS_LIFECYCLE_WINDOWS_ENTRANCE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "runtime/platform/cpu.h"

extern struct entrance {
    /* Rises with each fresh start. A thread that has seen an earlier one clears its state, since no
     * other thread can tell whether that memory is still there. */
    _Atomic uint32_t start;
    char apart[64]; /* each hook reads `start`, so it has its line of the cache to itself */
    _Atomic uint32_t inside;
    _Atomic uint64_t entered_by_hook;
} entrance INTERNAL;

/* Clears the calling thread's state if that is from before a fresh start. */
void entrance_renew_thread(void);

/* The first does that too, and returns false while the runtime is withdrawn. The second has to
 * follow either way. */
bool entrance_enter(void);
void entrance_leave(void);

#endif
