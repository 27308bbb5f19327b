/* The writer is the runtime's own thread. It moves events from the threads' ring buffers into the
 * trace, and does all work that needs a file descriptor or a large stack. The program's threads
 * call the two functions here, with signals blocked, and send all else through the mailbox. */
#ifndef RUNTIME_WRITER_WRITER_H
#define RUNTIME_WRITER_WRITER_H

#include "runtime/capture/captures.h"
#include "runtime/patch/patcher.h"
#include "runtime/store/store.h"
#include "runtime/writer/accounting.h"
#include "runtime/writer/lending.h"
#include "runtime/writer/tiny_functions.h"
#include "runtime/writer/untraced_threads.h"

/* When the writer's regular jobs are next due. sweep.h describes sweeps and scans. */
struct schedule {
    uint64_t sweep_period_ns, sweep_due_ns;
    uint64_t scan_due_ns, last_scan_cost_ns;
};

/* All the state of one trace, which only the writer thread touches. A forked child starts with a
 * new one. It neither reads nor frees its parent's, which may have been in the middle of a change.
 */
struct writer {
    struct naming naming; /* most other parts point to it */
    struct open_chunk chunk;
    struct lending lending;
    struct store store;
    struct captures captures;
    struct patcher patcher;
    struct tiny_functions tiny;
    struct untraced_threads untraced;
    struct accounting accounting;
    struct schedule schedule;

    uint64_t module_retirements; /* as of the last drain */
    bool has_ended;              /* the trace is whole, though late events may still be added */

    /* While recording is paused, the writer is muted: slots still advance the threads' streams and
     * reach captures, but they are not stored. */
    bool is_muted, was_ever_unmuted;
    uint64_t keep_hooks_until_ns; /* in a dormant process, after a capture */

    uint64_t last_snapshot_number, triggered_snapshots;
};

/* Whether the trace has neither failed nor ended. */
static inline bool writer_is_open(const struct writer *writer)
{
    return !writer->store.is_broken && !writer->has_ended;
}

/* Starts the writer thread with a new state, and waits until it has opened the trace. False if that
 * has failed. */
bool writer_start(struct patcher_hooks hooks);

/* Gives the writer one more job for each of its turns, also in a forked child. The job returns when
 * it wants the next turn at the latest. If it returns 0, the writer ends at once. */
void writer_add_job(uint64_t (*job)(struct writer *writer));

/* Returns once the trace is whole. */
void writer_finish(void);

#endif
