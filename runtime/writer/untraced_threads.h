/* Finds the threads that never run instrumented code, so that reports can show their CPU time. One
 * that starts and ends between two counts goes unseen. For the writer. */
#ifndef RUNTIME_WRITER_UNTRACED_THREADS_H
#define RUNTIME_WRITER_UNTRACED_THREADS_H

#include "core/format/records.h"

/* Reports each such thread that has ended since the last count, and in the last
 * count of all also for those that remain. */
void untraced_threads_count(bool is_last, void (*report)(const struct thread_record *));

/* The thread has run instrumented code after all. */
void untraced_threads_drop(uint64_t os_id);

void untraced_threads_reset(void);

#endif
