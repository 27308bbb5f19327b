/* Replays one trace for an event cursor, and queues its spans in the trace's own ticks and ids.
 * While the cursor is still at earlier traces, a helper thread may begin on the chunks.
 *
 * Replay reports spans through a callback, a whole chunk at a time. The next chunk is replayed only
 * once the cursor has taken them all. The nodes that queued spans name therefore stay valid, since
 * a tally is spilled only before a chunk. */
#ifndef TOOLS_ANALYSIS_CURSOR_SPAN_READER_H
#define TOOLS_ANALYSIS_CURSOR_SPAN_READER_H

#include "tools/analysis/base/task_queue.h"
#include "tools/analysis/cursor/read_ahead.h"
#include "tools/analysis/cursor/slices.h"

/* What a cursor wants of all its traces. */
struct span_query {
    struct profile *profile;
    const bool *functions;
    uint64_t min_ns;
    bool yields_steps, yields_usage;
    uint64_t skipped_below_ns; /* shorter calls need no steps, if they have this many callers */
    uint32_t skipping_depth;
    unsigned value_kinds;
    struct slicing *slicing; /* if it is for a timeline */
    struct call_limits
        limits;           /* from the calls of that timeline so far, if it has several traces */
    uint64_t earliest_ns; /* profile_start_wall_ns, which is too slow to ask for each trace */
};

struct span_reader {
    struct task task; /* first, because its step gets a pointer to it */
    struct span_query *query;
    struct loaded_trace *trace;
    bool has_failed;
    struct profile_error error;

    struct pass pass;
    struct filter filter;
    struct trace_steps steps;
    struct call_limits limits; /* unless the pass reads kept digests, which have their own */
    struct value_reader values;
    struct call_timer timer;
    struct read_ahead ahead; /* of steps, which need nothing more of the pass */
    struct call_timer rate;  /* only converts ticks: a rate would make `timer` keep histograms */

    struct buffer queue; /* each a struct timed_span, followed by the words of its values */
    size_t taken_bytes;
};

static inline size_t queued_bytes(const struct timed_span *timed)
{
    return sizeof *timed + timed->values.count * sizeof(uint64_t);
}

/* Returns NULL without memory. Other failures set `has_failed`, here and below. */
struct span_reader *span_reader_create(struct span_query *query, struct loaded_trace *trace);
void span_reader_destroy(struct span_reader *reader);

/* Call this when the trace's turn has come. */
void span_reader_begin(struct span_reader *reader);

/* Goes on by one chunk, which need not queue any span. Call it while the pass is running, and only
 * once the queue has been taken. */
void span_reader_advance(struct span_reader *reader, bool may_start_workers);

/* Call this after the query's `min_ns` has risen. */
void span_reader_follow_min_ns(struct span_reader *reader);

/* Raises the limits by a call that a timeline has got. Returns false without memory. */
bool span_reader_note_call(struct span_reader *reader, const struct timed_span *call,
                           uint32_t function);

#endif
