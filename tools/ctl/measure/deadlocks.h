/* Finds threads that wait for each other's locks, in the live file of a process that watches
 * locks. One thread at a time. */
#ifndef TOOLS_CTL_MEASURE_DEADLOCKS_H
#define TOOLS_CTL_MEASURE_DEADLOCKS_H

#include "tools/analysis/read/live_file.h"

struct deadlocked_thread {
    uint64_t tid, holder_tid;
    bool ends_cycle; /* its lock is held by the first thread of its cycle */
    char lock[LIVE_LOCK_NAME_BYTES];
};

/* Appends the threads of each cycle, in its order. */
void deadlocks_find(const struct live_file *live, struct buffer *threads);

#endif
