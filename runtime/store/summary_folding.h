/* Folding keeps a summary within TRACE_MAX_PATHS. It takes the newest paths out of the tree, and
 * adds their figures up in two ways: below the deepest caller that stays, and by function. For
 * summary.c. All times here are in ticks, although the members of net_time are named for
 * nanoseconds. */
#ifndef RUNTIME_STORE_SUMMARY_FOLDING_H
#define RUNTIME_STORE_SUMMARY_FOLDING_H

#include "core/format/records.h"
#include "core/replay/net_time.h"
#include "runtime/state/map.h"

/* The sum of the folded paths below one node that stays. */
struct folded_row {
    uint32_t parent, labels; /* `labels` is 0 unless the node that stood for them was folded too */
    uint64_t calls, untimed_calls;
    struct times time;
};

/* The sum of one function's calls on folded paths. */
struct folded_function {
    uint64_t calls, untimed_calls;
    struct times exclusive, inclusive;
};

/* All zero is empty. */
struct folding {
    struct buffer rows;
    struct map row_of_place;    /* the index of a row plus 1, by its parent and labels */
    struct buffer functions;    /* of struct folded_function, by function id */
    struct buffer lost_margins; /* by node that stays */
};

/* Folds all but the first `count` nodes. The exclusive times of those that stay do not change.
 * False without memory. */
bool folding_run(struct folding *folding, struct path_tree *tree, struct call_timer *timer,
                 const struct timing *in_ticks, uint32_t count, uint32_t last_function_id);

/* Adds to the times of the nodes that stay the margins that they had from folded callees. */
void folding_restore_margins(const struct folding *folding, const struct timing *timing,
                             struct path_time *times);

static inline struct margins margins_from_ticks(const struct timing *timing, struct margins margins)
{
    return (struct margins){timing_ns(timing, margins.below_ns),
                            timing_ns(timing, margins.above_ns)};
}

static inline struct times times_from_ticks(const struct timing *timing, struct times time)
{
    return (struct times){timing_ns(timing, time.raw_ns), timing_ns(timing, time.net_ns),
                          timing_ns(timing, time.waiting_ns),
                          margins_from_ticks(timing, time.margins),
                          timing_parts_ns(timing, time.waiting_parts)};
}

#endif
