/* Keeps a summary's totals by thread. Threads that have gone share one row for each name, so the
 * summary stays small however many come and go. For summary.c. */
#ifndef RUNTIME_STORE_SUMMARY_THREADS_H
#define RUNTIME_STORE_SUMMARY_THREADS_H

#include "core/format/records.h"
#include "core/replay/net_time.h"
#include "runtime/store/metadata.h"
#include "runtime/threads/threads.h"

/* The rows of the threads that have gone. All zero is empty. */
struct retired_threads {
    struct buffer own, shared; /* rows for one thread each, and rows for several */
};

/* False without memory. */
bool summary_threads_retire(struct retired_threads *retired, const struct thread_record *record,
                            const struct thread *thread);

/* Appends the totals of all threads, and the records of those that have gone. */
void summary_threads_put(const struct retired_threads *retired, struct metadata *metadata,
                         struct chunk_writer *chunks, const struct timing *timing);

#endif
