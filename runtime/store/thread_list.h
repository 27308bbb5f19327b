/* Says which threads there are and where each stands, also for those that give no events. For the
 * writer. */
#ifndef RUNTIME_STORE_THREAD_LIST_H
#define RUNTIME_STORE_THREAD_LIST_H

#include "core/format/records.h"
#include "runtime/threads/threads.h"

/* The name points into the thread. */
struct thread_record thread_list_record_of(const struct thread *thread);

/* The time since the thread's last event. A blocked thread runs no hook that could say how much of
 * that it has waited, so this asks the system, if the thread has been quiet for long. */
struct idle_stretch thread_list_measure_quiet(const struct thread *thread);

/* Leaves in the live file, for a reader, how much each quiet thread has waited. */
void thread_list_note_quiet_threads(void);

/* Appends a chunk of the open events, after one with their spans if wanted. */
void thread_list_finish_chunk(struct encoder *encoder, struct chunk_writer *writer, bool has_spans);

enum thread_list_scope {
    THREAD_LIST_ALL,      /* a record and a run for each thread */
    THREAD_LIST_UNTIL_NOW /* the same, with the time that it has waited since its last event */
};

/* No stream moves. The encoder's open chunk must be empty. */
void thread_list_put(struct encoder *encoder, struct chunk_writer *writer,
                     enum thread_list_scope scope);

#endif
