/* Turns replayed ticks into raw and net nanoseconds. This is the one place where ticks become time,
 * and where the tracer's own cost is taken out. It makes no OS calls. Any thread. */
#ifndef CORE_REPLAY_NET_TIME_H
#define CORE_REPLAY_NET_TIME_H

#include "core/format/times.h"
#include "core/replay/replay.h"

/* How fast a process's clock ran, and what its hooks cost in ticks per call. */
struct timing {
    uint64_t span_ticks, span_ns; /* one interval in both units; without one, all times are 0 */
    double inner_ticks, outer_ticks, untimed_ticks, uncertainty_ticks;
};

/* The hooks' costs, each weighted by the events that it held for. */
struct cost_sums {
    double inner, outer, untimed, uncertainty, events;
};

void cost_sums_add(struct cost_sums *sums, struct cost_sums more, double weight);

/* Events from before the first measurement do not count. */
void cost_sums_add_events(struct cost_sums *sums, struct hook_costs costs, uint64_t events);

/* With the mean costs, if there are any. */
struct timing timing_with_costs(struct timing timing, const struct cost_sums *costs);

struct path_time {
    struct times exclusive, inclusive;
};

uint64_t timing_ns(const struct timing *timing, uint64_t ticks);
double timing_fractional_ns(const struct timing *timing, double ticks);

/* What the hooks cost over these calls, inside instrumented code or not. */
uint64_t timing_hook_ns(const struct timing *timing, const struct replay_totals *totals);

struct times net_time_of_thread(const struct timing *timing, const struct replay_totals *totals);

/* Fills one item for each node; the inclusive time of PATH_EMPTY is that of all roots. The time of
 * an untimed frame goes to the nearest timed one below it. Inclusive times are exact sums of
 * exclusive ones. Stores the hook cost that even the roots had no time for. False without memory.
 */
bool net_time_of_paths(const struct timing *timing, const struct path_tree *tree,
                       struct path_time *times, double *unpaid_ticks);

/* All that counts against one timed frame, or against a thread. */
struct charges {
    uint64_t ticks, stall_ticks, wait_ticks;
    uint64_t own_calls, timed_callees, untimed_callees;
    double carried_ticks; /* cost that callees had no time left for */
};

struct subtree {
    struct charges charges;
    uint64_t timed_calls, untimed_calls; /* below it */
};

/* One step of net_time_of_paths, for a node whose children have all had theirs. `own` and `time`
 * start at zero, and have what those steps added to their last two arguments. */
void net_time_of_node(const struct timing *timing, const struct path_node *node,
                      const struct path_details *details, struct subtree *own,
                      struct path_time *time, struct subtree *caller,
                      struct times *caller_inclusive);

/* Lowers the hook costs to what the paths of these events could pay, so that the net times of
 * threads agree with those of paths. */
struct timing timing_as_paid(const struct timing *timing, const struct replay_totals *totals,
                             double unpaid_ticks);

#endif
