/* Hands out the events chunks that one pass over a trace needs, in order. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPLAY_CHUNK_STREAM_H
#define TOOLS_ANALYSIS_REPLAY_CHUNK_STREAM_H

#include "tools/analysis/replay/loaded_trace.h"

/* Fill in the first four members, and leave the rest zero. */
struct chunk_stream {
    struct loaded_trace *trace;
    const struct filter *filter;
    struct call_timer *timer; /* or NULL */
    bool is_later_pass;       /* it stops where totals take over, and at a chunk that has changed */

    size_t next; /* entry */
    bool has_reached_window;
    bool out_of_memory, has_changed;
    uint64_t position_bytes;
    uint64_t skipped_events;
};

/* Puts the next chunk into `room`, and sets the tally up for it. False at the end. */
bool chunk_stream_next(struct chunk_stream *chunks, struct tally *tally, struct buffer *room,
                       struct scanned_chunk *chunk);

/* Sets a tally up for the events that come after all chunks. */
void chunk_stream_prepare(struct chunk_stream *chunks, struct tally *tally);

/* The entries and exits in all sound chunks, once the pass has gone into the tally. */
uint64_t chunk_stream_all_events(const struct chunk_stream *chunks, const struct tally *tally);

#endif
