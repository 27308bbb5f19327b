/* The chunk of events that is being encoded, and all the state that encoding needs. For the writer.
 */
#ifndef RUNTIME_STORE_OPEN_CHUNK_H
#define RUNTIME_STORE_OPEN_CHUNK_H

#include "core/format/records.h"
#include "runtime/threads/threads.h"

struct open_chunk {
    struct encoder *encoder;
    struct chunk_writer delivered; /* finished chunks of borrowers, which go before the events */
    struct buffer thread_records;  /* to be stored right after the events */
    struct thread *threads;        /* whose slots the chunk holds, linked by `next_in_chunk` */
    struct thread_record pool;     /* as last added, for lists of threads; all zero before that */
};

/* Notes that the chunk holds slots of this thread. */
void open_chunk_add_thread(struct open_chunk *chunk, struct thread *thread);

void open_chunk_add_thread_record(struct open_chunk *chunk, const struct thread_record *record);

bool open_chunk_is_empty(const struct open_chunk *chunk);

/* Appends the delivered chunks and the events as a chunk, and opens the next. With `has_spans`, a
 * chunk of span records goes first, by which a reader finds the events of a time window. Failure
 * shows in chunks->out.failed.
 */
void open_chunk_put_events(struct open_chunk *chunk, struct chunk_writer *chunks, bool has_spans);

/* Lets the threads reuse the slots that the chunk held. Call it only once the events are stored, so
 * that a crash at any moment loses none. */
void open_chunk_give_slots_back(struct open_chunk *chunk);

#endif
