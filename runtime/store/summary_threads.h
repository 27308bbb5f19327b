/* The threads of a summary. Those that have gone share rows, by name, so that their number does not
 * matter. For summary.c. */
#ifndef RUNTIME_STORE_SUMMARY_THREADS_H
#define RUNTIME_STORE_SUMMARY_THREADS_H

#include "core/format/records.h"
#include "core/replay/net_time.h"
#include "runtime/threads/threads.h"

void summary_threads_reset(void);

/* False without memory. */
bool summary_threads_retire(const struct thread_record *record, const struct thread *thread);

void summary_threads_put(struct chunk_writer *writer, const struct timing *timing);

#endif
