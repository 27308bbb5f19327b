/* Takes the paths past a summary's limit out of its tree, and keeps their figures: by the deepest
 * caller that stays, and by function. For summary.c. Its times are ticks, despite their names. */
#ifndef RUNTIME_STORE_SUMMARY_FOLDING_H
#define RUNTIME_STORE_SUMMARY_FOLDING_H

#include "core/format/records.h"
#include "core/replay/net_time.h"
#include "runtime/state/map.h"

struct folded_row {
    uint32_t parent, labels; /* labels only if the node that stood for them has gone too */
    uint64_t calls, untimed_calls;
    struct times time;
};

struct folded_function {
    uint64_t calls, untimed_calls;
    struct times exclusive, inclusive;
};

/* All zero is empty. */
struct folding {
    struct buffer rows;
    struct map row_of_place; /* plus 1 */
    struct buffer functions; /* by id */
};

/* Leaves `count` nodes, whose own times do not change. False without memory. */
bool folding_run(struct folding *folding, struct path_tree *tree, struct call_timer *timer,
                 const struct timing *in_ticks, uint32_t count);

static inline struct times times_from_ticks(const struct timing *timing, struct times time)
{
    return (struct times){timing_ns(timing, time.raw_ns), timing_ns(timing, time.net_ns),
                          timing_ns(timing, time.waiting_ns),
                          timing_ns(timing, time.uncertainty_ns)};
}

#endif
