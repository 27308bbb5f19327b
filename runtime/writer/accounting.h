/* Reads the CPU clocks from which a report learns how long threads ran outside traced functions.
 * Each traced thread has its accounted time. All other time of the program goes to the pool. For
 * the writer. */
#ifndef RUNTIME_WRITER_ACCOUNTING_H
#define RUNTIME_WRITER_ACCOUNTING_H

#include "runtime/threads/threads.h"

struct writer;

/* All zero at the start of a process. */
struct accounting {
    struct recorded_time pool;
    uint64_t
        gone_ns; /* the CPU time of released threads and earlier writers, less their pooled time */
    uint64_t writer_os_id, writer_ns;
};

/* Reads all clocks, and counts the time since the last reading unless the writer is muted. The
 * readings reach the trace with the next sweep. `waiting_os_id` is a thread that has noted its own
 * time and now waits for the writer, or 0. */
void accounting_read(struct writer *writer, uint64_t waiting_os_id);

/* Takes the last reading of a thread that has gone. */
void accounting_end_thread(struct writer *writer, struct thread *thread);

/* Call this before the thread's record is released. */
void accounting_release_thread(struct accounting *accounting, const struct thread *thread);

#endif
