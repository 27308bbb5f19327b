/* Replays the chunks of one trace into a tally, on several threads. The calling thread is one of
 * the workers, and it alone may call these functions. */
#ifndef TOOLS_ANALYSIS_REPLAY_WORKERS_H
#define TOOLS_ANALYSIS_REPLAY_WORKERS_H

#include <pthread.h>

#include "tools/analysis/replay/chunk_stream.h"

struct worker {
    struct workers *workers;
    struct tally *tally;
    struct buffer payload;
    uint64_t read_bytes; /* how far the trace had been read at this worker's latest chunk */
    /* This worker's part of the events and nodes that `struct workers` counts. */
    uint64_t events;
    uint32_t nodes;
    bool may_start_another;
    bool out_of_memory;
};

/* Workers take turns to read, so none is idle while a chunk is waiting and there is no queue. */
struct workers {
    struct worker own;             /* the caller, whose tally's sums take every spill */
    struct started_worker *others; /* a list */

    pthread_mutex_t lock; /* guards the rest, and the sums of the caller's tally */
    struct chunk_stream *chunks;
    unsigned vacancies; /* how many more workers may start */
    uint64_t events;
    uint64_t nodes, budget_nodes, spilled_nodes;
    uint32_t largest_tree; /* in nodes */
};

/* `count` is the most workers to use, or 0 for one on each processor. A stream with a call timer
 * gets only one, because a timer needs the chunks in order. The struct must not move afterwards. */
void workers_init(struct workers *workers, struct chunk_stream *chunks, struct tally *tally,
                  unsigned count);

/* Replays one chunk on the calling thread, and may start another worker. Before that it may spill
 * the tally, which renumbers the nodes of its tree. Returns false at the end and after a failure.
 */
bool workers_step(struct workers *workers);

/* Waits for the other workers, adds their tallies to the caller's, and sets that tally up for the
 * events that follow all chunks. Returns false without memory, or if the tally's sums are full. */
bool workers_finish(struct workers *workers);

#endif
