/* A cache in front of a call timer's histograms. Short calls of a path keep taking the same few
 * numbers of ticks, and counting them here costs a fraction of finding their bucket. Only the call
 * timer and replay's fast loop use it. */
#ifndef CORE_REPLAY_RECENT_DURATIONS_H
#define CORE_REPLAY_RECENT_DURATIONS_H

#include "core/base/buffer.h"

/* A cell holds a node or a function id, below it a duration in ticks, and below that a count of
 * calls. */
enum {
    RECENT_COUNT_BITS = 16,
    RECENT_TICKS_BITS = 24,
    RECENT_MOST_CALLS = (1 << RECENT_COUNT_BITS) - 1,
    RECENT_DURATIONS = 1 << RECENT_TICKS_BITS,
    RECENT_NODES = 1 << (64 - RECENT_TICKS_BITS - RECENT_COUNT_BITS),
};

/* The fast loop only lists the keys of calls. They are counted so many at a time, because the
 * processor can then wait for several cells at once. */
enum { RECENT_BATCH = 768, RECENT_KEYS = 3 * RECENT_BATCH };

struct recent_durations {
    uint64_t *keys; /* with room for RECENT_KEYS, and then for the cells that they displace */
    uint32_t key_count, displaced_count;
    uint64_t *cells;
    uint32_t mask;          /* the number of cells less 1 */
    uint32_t evictions;     /* since it last grew */
    struct buffer *evicted; /* if it is set, cells go here instead of to histograms */
};

static inline uint64_t recent_key(uint64_t node, uint64_t ticks)
{
    return (node << RECENT_TICKS_BITS | ticks) << RECENT_COUNT_BITS;
}

#endif
