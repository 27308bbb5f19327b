/* What becomes of encoded events, by the mode: they go into the file, into a ring, or into a
 * summary. For the writer. After a failure everything here does nothing. */
#ifndef RUNTIME_STORE_STORE_H
#define RUNTIME_STORE_STORE_H

#include "core/format/records.h"
#include "runtime/files/trace_file.h"
#include "runtime/store/checkpoint.h"
#include "runtime/threads/threads.h"

/* Others only read it, add runs to the encoder, and keep track of snapshots. */
extern struct store {
    enum live_mode mode;
    bool has_file; /* not with TRACE_MODE=off, where only captures take events */
    bool is_broken;
    struct encoder *encoder;

    struct trace_file file;
    struct chunk_writer appended;  /* numbers the file's chunks */
    struct chunk_writer journaled; /* counts the events of a summary or a ring */
    struct buffer thread_records;
    uint64_t last_snapshot;
    uint64_t triggered_snapshots;

    /* The start of the file, up to any checkpoints. Only some files have events there. */
    uint64_t start_bytes;
    uint32_t start_chunks;
    bool start_has_events;

    struct checkpoint_area area;
    bool ends_in_checkpoint; /* so the late chunks go there too */
    bool has_news;           /* since the last checkpoint */
    uint64_t checkpoint_due_ns, journal_limit_bytes;
    uint64_t largest_write_bytes;
    uint64_t bytes_since_thread_list; /* in a ring, from the start of the last write that had one */
} store;

bool store_open(void);

/* As trace_file_look_for_harm. */
void store_look_for_harm(void);

void store_give_up(const char *reason);

/* After each run that stays in the open chunk. */
void store_note_run(struct thread *thread);

void store_describe_thread(const struct thread_record *record);

/* A thread has gone, and its last record has been flushed. `thread` is NULL if it never recorded.
 */
void store_retire_thread(const struct thread_record *record, struct thread *thread);

/* Afterwards a crash loses none of the events in the open chunk. */
void store_flush(void);

/* Ends the trace, after a flush. It may be called again, for later events. */
void store_finish(uint64_t end_ticks);

/* Results as in os.h. */
int store_move(const char *path);

/* For snapshots: all that a summary holds, and the record that tells what a ring lacks. */
void store_put_summary(struct chunk_writer *writer);
struct excerpt_record store_excerpt(void);

/* Appends the ring's chunks from `*position` toward `end`, about a megabyte of them. */
void store_copy_flight_recorder(struct chunk_writer *writer, uint64_t *position, uint64_t end);

#endif
