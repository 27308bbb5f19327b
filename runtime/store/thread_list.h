/* Lists the traced threads and the calls that each has open. A summary, a flight recorder and a
 * snapshot need this list, because a blocked thread may have no event in them. For the writer. */
#ifndef RUNTIME_STORE_THREAD_LIST_H
#define RUNTIME_STORE_THREAD_LIST_H

#include "runtime/store/metadata.h"
#include "runtime/store/open_chunk.h"

/* The record's name points into the thread. */
struct thread_record thread_list_record_of(const struct thread *thread);

/* Measures the time since the last event of a quiet thread: one that is inside a call and has long
 * given no event. A blocked thread runs no hook that could say how much of that time it has waited,
 * so this reads its CPU clock. All zero for any other thread. */
struct idle_stretch thread_list_measure_quiet(struct thread *thread);

/* The same without the kinds of waiting, which take longer to find out. */
struct idle_stretch thread_list_time_quiet(const struct thread *thread);

/* Notes in the live file, for its readers, what share of its time each quiet thread has waited. */
void thread_list_note_quiet_threads(void);

enum thread_list_scope {
    THREAD_LIST_UNTIL_LAST_EVENT,
    THREAD_LIST_UNTIL_NOW /* adds the time that each quiet thread has spent since */
};

/* Appends a record for each thread, and a run of events that gives its stack. The threads' streams
 * do not advance. `chunk` must hold no events. */
void thread_list_put(struct metadata *metadata, struct open_chunk *chunk,
                     struct chunk_writer *chunks, enum thread_list_scope scope);

#endif
