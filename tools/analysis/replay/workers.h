/* Replays the chunks of one trace into a tally, on several threads. The calling thread is one of
 * the workers. One thread at a time may call these functions.
 *
 * A call timer needs its events in order. So if the stream has one that reports no steps, each
 * worker writes a digest of each of its chunks, and the calling thread reads those in order. */
#ifndef TOOLS_ANALYSIS_REPLAY_WORKERS_H
#define TOOLS_ANALYSIS_REPLAY_WORKERS_H

#include <pthread.h>

#include "tools/analysis/replay/chunk_stream.h"
#include "tools/analysis/replay/digest/digest.h"

/* Workers take turns to read, so none is idle while a chunk is waiting. */
struct workers {
    struct tally *tally; /* the caller's, whose sums take every spill */
    struct worker *own;  /* the calling thread. The others follow it in a list */
    uint32_t started;
    struct digest_reader reader; /* the caller may set its `on_slice` and `context` */
    bool starts_no_more;         /* the caller may set this while the processors have other work */
    uint64_t read_bytes;         /* how far the trace has been read */
    uint32_t open_nodes;         /* what the latest spill has left in the caller's tree */

    pthread_mutex_t lock; /* guards the rest, and the sums of the caller's tally */
    pthread_cond_t has_digest, has_room;
    struct chunk_stream *chunks;
    unsigned vacancies; /* how many more workers may start */
    uint64_t events;
    uint64_t nodes, budget_nodes, spilled_nodes;
    uint32_t largest_tree; /* in nodes */
    bool is_over;          /* no more chunks are taken */

    /* A circle with a place for the digest of each chunk that has been taken and not yet read. A
     * place is empty until its worker is done. */
    struct buffer *digests;
    size_t places, digest_bytes;
    uint64_t taken_chunks, read_digests;
};

/* `count` is the most workers to use, or 0 for one on each processor. The struct must not move
 * afterwards. */
void workers_init(struct workers *workers, struct chunk_stream *chunks, struct tally *tally,
                  unsigned count);

/* Replays one chunk into the tally, or reads one digest, and may start more workers. Before that it
 * may spill the tally, which renumbers the nodes of its tree. Returns false at the end and after a
 * failure. */
bool workers_step(struct workers *workers);

/* Replays one chunk, and leaves its digest for a later step. The stream's timer hears nothing
 * meanwhile. Returns false if no more can be done in that way. */
bool workers_step_ahead(struct workers *workers);

/* Whether the paths so far take so little memory that each processor may hold as many, for a trace
 * of its own. */
bool workers_are_light(const struct workers *workers);

/* Takes the place of a step, for a digest that an earlier pass has kept. */
bool workers_read_digest(struct workers *workers, struct span digest);

/* Waits for the other workers, adds their tallies to the caller's, and sets that tally up for the
 * events that follow all chunks. Returns false without memory, or if the tally's sums are full. */
bool workers_finish(struct workers *workers);

#endif
