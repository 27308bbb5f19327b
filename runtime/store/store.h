/* The store decides what becomes of encoded events. Depending on the mode, they are appended to the
 * trace file, added up in a summary, or kept in the flight recorder. For the writer. Once the store
 * is broken, its functions do nothing. */
#ifndef RUNTIME_STORE_STORE_H
#define RUNTIME_STORE_STORE_H

#include "runtime/store/checkpoint.h"
#include "runtime/store/journal.h"
#include "runtime/store/open_chunk.h"
#include "runtime/store/summary.h"
#include "runtime/store/triggers.h"

struct store {
    enum live_mode mode;
    bool has_file; /* false under TRACE_MODE=off, where only captures take events */
    bool is_broken;

    struct trace_file file;
    struct metadata metadata;
    struct chunk_writer appended; /* chunks on their way to the end of the file */
    uint64_t largest_write_bytes;

    /* The start of the file is all that comes before the checkpoints, if there are any. */
    uint64_t start_bytes;
    uint32_t start_chunks;
    bool start_has_events;

    /* For a summary and for a flight recorder. */
    struct journal journal;
    struct chunk_writer journaled; /* chunks on their way to the journal */

    /* For a summary. */
    struct summary summary;
    struct checkpoint_area checkpoints;
    uint64_t checkpoint_due_ns, journal_limit_bytes;
    uint32_t borrowers; /* how many threads have loans, as of the last chunk that one delivered */
    bool has_changed;   /* since the last checkpoint */
    bool ends_in_checkpoint; /* the trace is finished, and later chunks join its last checkpoint */

    /* For a flight recorder. */
    struct triggers triggers;
    uint64_t bytes_since_thread_list; /* from the start of the last write that had the list */
};

/* Creates the trace file and the live file. `store` must be all zero, and chunk->encoder is NULL if
 * there was no memory for it. False if the store is broken. */
bool store_open(struct store *store, struct open_chunk *chunk, struct naming *naming);

/* Breaks the store, which ends recording, and tells the user why. */
void store_give_up(struct store *store, const char *reason);

/* Gives up on an error of os.h. Even with 0 for an error, it notices that an allocation has failed
 * or that the live file is lost. */
void store_check(struct store *store, int error);

/* Warns if someone has deleted or emptied the trace file. */
void store_look_for_harm(struct store *store);

/* Call it after each run of events that stays in the open chunk, so that the summary or the
 * triggers see the run. `sums` is NULL unless a borrower has added the run up. */
void store_note_run(struct store *store, struct encoder *encoder, struct thread *thread,
                    struct run_sums *sums);

/* Whether TRACE_TRIGGER watches the calls. */
bool store_has_triggers(const struct store *store);

/* Whether the open chunk should be stored before it gets more. */
bool store_needs_flush(const struct store *store, const struct open_chunk *chunk);

/* Call it once a thread has gone and its last record is in the open chunk or stored. `thread` is
 * NULL for an untraced thread. */
void store_retire_thread(struct store *store, const struct thread_record *record,
                         struct thread *thread);

/* Forgets the open calls of a fiber that will not run again. */
void store_forget_fiber(struct store *store, uint64_t stack_id);

/* Stores and empties the open chunk. Afterwards a crash loses none of its events. */
void store_flush(struct store *store, struct open_chunk *chunk);

/* Ends the trace, after a flush. It may be called again, for later events. */
void store_finish(struct store *store, struct open_chunk *chunk, uint64_t end_ticks);

/* Moves the trace file and the live file. Returns 0 or an error of os.h. */
int store_move(struct store *store, const char *path);

/* The rest is for snapshots. */

/* Appends the summary's totals and all metadata. */
void store_put_summary(struct store *store, struct chunk_writer *chunks);

/* The record that says which events the flight recorder has dropped. All zero in other modes. */
struct excerpt_record store_excerpt(const struct store *store);

/* Appends about a megabyte of the flight recorder's chunks, and advances `*position` toward `end`.
 */
void store_copy_flight_recorder(const struct store *store, struct chunk_writer *chunks,
                                uint64_t *position, uint64_t end);

#endif
