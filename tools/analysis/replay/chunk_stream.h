/* Hands out, in order, the events chunks that one pass over a trace needs. It reads through the
 * trace's index if there is one, and otherwise straight through the file. Workers call it under
 * their lock. */
#ifndef TOOLS_ANALYSIS_REPLAY_CHUNK_STREAM_H
#define TOOLS_ANALYSIS_REPLAY_CHUNK_STREAM_H

#include "tools/analysis/replay/loaded_trace.h"

/* The caller fills in the members up to `kept`, and leaves the rest zero. */
struct chunk_stream {
    struct loaded_trace *trace;
    const struct filter *filter;
    struct call_timer *timer; /* or NULL */
    /* The trace is in a profile already. The stream then stops where totals take over, and at a
     * chunk that has changed since loading. */
    bool is_later_pass;
    /* These may be NULL, and need a timer. */
    const struct trace_steps *steps; /* at whose edges the digests have their slices cut */
    struct kept_digests *kept;       /* gets the digests */

    size_t next; /* the next entry of the index */
    bool has_reached_window;
    bool out_of_memory, has_changed;
    uint64_t position_bytes;
    uint64_t skipped_events;
};

/* Reads the next chunk into `room`, and sets the tally's selection for it. Returns false at the
 * end. */
bool chunk_stream_next(struct chunk_stream *chunks, struct tally *tally, struct buffer *room,
                       struct scanned_chunk *chunk);

struct chunk_timing {
    bool is_timed;        /* the stream has a timer, and the chunk does not lie before the window */
    uint64_t ns_per_tick; /* as in a call timer */
    const struct trace_steps *steps;
};

/* Says how to time the latest chunk. */
struct chunk_timing chunk_stream_timing(const struct chunk_stream *chunks);

/* Sets a tally's selection for the events that come after all chunks. */
void chunk_stream_prepare(struct chunk_stream *chunks, struct tally *tally);

/* Returns the number of entries and exits in all sound chunks, selected or not. Call it after the
 * whole pass has gone into the tally. */
uint64_t chunk_stream_all_events(const struct chunk_stream *chunks, const struct tally *tally);

#endif
