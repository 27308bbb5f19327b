/* A tally is what some of one trace's events chunks add up to, by path and by thread. Each worker
 * replays into its own, and they are merged at the end. To spill a tally is to move the figures of
 * its path tree into the compact path sums. One thread at a time may use a tally. */
#ifndef TOOLS_ANALYSIS_RECOVER_TALLY_H
#define TOOLS_ANALYSIS_RECOVER_TALLY_H

#include "core/replay/net_time.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/model/path_sums.h"
#include "tools/analysis/read/scanner.h"

struct thread_tally {
    struct replay_totals totals;
    struct replay_run last_run;
    uint64_t last_chunk; /* the number of the chunk that has that run */
    /* The last run reaches the selection's window, or its frames last into it. */
    bool stands_in_window;
};

struct tally {
    /* How chunks are replayed from now on. */
    struct replay_selection selection;
    struct call_timer *timer;
    struct replay_slicer *slicer;
    /* If this is not NULL, it sees each run before the tally does. */
    replay_listener *observer;
    void *observer_context;

    bool keeps_empty_paths; /* spills also keep the paths on which no event counted */
    bool forgets_paths;     /* spills drop the figures, since only the timer's spans are wanted */

    struct path_tree tree; /* what was replayed since the last spill */
    struct path_sums sums; /* what was spilled */
    uint32_t spills;
    struct keyed_table threads; /* struct thread_tally by id */
    struct cost_sums costs;
    uint64_t events;         /* entries and exits replayed */
    uint64_t calls;          /* those of the entries that are selected */
    uint64_t events_written; /* the least that the trace had, by the chunks' running count */
    uint64_t malformed_chunks;
    uint64_t after_last_malformed; /* the number of the chunk after the last malformed one */

    struct decoder unpacker, decoder;
    uint64_t chunk_number;
};

/* All of these but tally_deinit return false without memory. */

bool tally_init(struct tally *tally);
void tally_deinit(struct tally *tally);

bool tally_add_chunk(struct tally *tally, const struct scanned_chunk *chunk);
/* Replays events that are in no chunk. */
bool tally_add_block(struct tally *tally, const struct event_block *block);

/* Adds to a thread's totals. Its last run is replaced, unless that is of a later chunk. */
bool tally_add_thread(struct tally *tally, const struct thread_tally *more);

/* Sets up an encoder's stream so that it goes on from where a run ended. */
bool tally_resume_stream(const struct tally *tally, const struct replay_run *run,
                         struct encoder_stream *stream);

/* Moves the figures of the tree to `sums`, which may belong to another tally. The tree keeps only
 * the nodes of the threads' last runs and of the timer's open calls, and those get new numbers. It
 * also returns false if `sums` is full. */
bool tally_spill(struct tally *tally, struct path_sums *sums);

/* Adds the tree and the threads of `from`, and takes over its histograms. The sums of `from` are
 * not added, so it must have been spilled only into those of `tally`. */
bool tally_merge(struct tally *tally, struct tally *from);

#endif
