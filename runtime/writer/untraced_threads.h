/* Finds the threads that never run instrumented code, so that reports can show their CPU time. A
 * thread that starts and ends between two scans goes unseen. For the writer. */
#ifndef RUNTIME_WRITER_UNTRACED_THREADS_H
#define RUNTIME_WRITER_UNTRACED_THREADS_H

#include "runtime/state/map.h"
#include "runtime/store/store.h"

/* All zero is empty. The keys are OS thread ids. */
struct untraced_threads {
    struct map present; /* the threads that the last scan saw */
};

/* Scans the process's threads, and stores a record for each untraced one that has ended since the
 * last scan. The last scan of all also stores those that remain. With NULL for `store`, the records
 * are dropped. */
void untraced_threads_scan(struct untraced_threads *untraced, struct store *store,
                           struct open_chunk *chunk, bool is_last);

/* Says that the thread needs no record from here, since it has run instrumented code after all or
 * is trace-ctl's. With `is_to_come`, that also holds if only a later scan finds it. */
void untraced_threads_drop(struct untraced_threads *untraced, uint64_t os_id, bool is_to_come);

#endif
