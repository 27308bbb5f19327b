/* Hands out the events chunks that one pass over a trace needs, in order. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPLAY_FEED_H
#define TOOLS_ANALYSIS_REPLAY_FEED_H

#include "tools/analysis/replay/source.h"

/* Fill in the first four members, and leave the rest zero. */
struct feed {
    struct source *source;
    const struct filter *filter;
    struct call_timer *timer; /* or NULL */
    bool is_rereading;        /* it stops where totals take over, and at a chunk that has changed */

    size_t next; /* entry */
    bool has_reached_window;
    bool out_of_memory, has_changed;
    uint64_t position_bytes;
    uint64_t skipped_events;
};

/* Puts the next chunk into `room`, and sets the tally up for it. False at the end. */
bool feed_next(struct feed *feed, struct tally *tally, struct buffer *room,
               struct scanned_chunk *chunk);

/* Sets a tally up for the events that come after all chunks. */
void feed_prepare(struct feed *feed, struct tally *tally);

/* The entries and exits in all sound chunks, once the pass has gone into the tally. */
uint64_t feed_all_events(const struct feed *feed, const struct tally *tally);

#endif
