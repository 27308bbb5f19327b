/* Turns replayed sums of ticks into raw and net nanoseconds. This is the one place where the
 * tracer's own cost is taken out of times, and where they get their margins. The durations of
 * single calls are raw, and call_timer.h converts those. It makes no OS calls, and any thread may
 * call it. The HTML page's net_time.js does the same for a range that the user selects. */
#ifndef CORE_REPLAY_NET_TIME_H
#define CORE_REPLAY_NET_TIME_H

#include "core/format/records.h"
#include "core/format/times.h"
#include "core/replay/replay.h"

/* How fast a process's clock ran, and what its hooks cost in ticks per call. */
struct timing {
    /* One interval, in both units. If `span_ticks` is 0 the rate is unknown, and all times are
     * 0. */
    uint64_t span_ticks, span_ns;
    double inner_ticks, outer_ticks, untimed_ticks, uncertainty_ticks;
    double unpaid_share;         /* of the cost of value events; see timing_as_paid */
    struct sampled_cost sampled; /* if it has hits, timing_with_costs prefers it to the probes */
};

/* The hooks' costs are measured again and again during a run. These are sums of the measurements,
 * each weighted by the number of events that it held for. */
struct cost_sums {
    double inner, outer, untimed, uncertainty, events;
};

void cost_sums_add(struct cost_sums *sums, struct cost_sums more, double weight);

/* Adds one measurement. Events from before the first one have costs of 0, and are left out. */
void cost_sums_add_events(struct cost_sums *sums, struct hook_costs costs, uint64_t events);

/* Returns `timing` with the mean of the measured costs, or unchanged if there are none. */
struct timing timing_with_costs(struct timing timing, const struct cost_sums *costs);

/* The times of one node of a path tree. */
struct path_time {
    struct times exclusive, inclusive;
};

uint64_t timing_ns(const struct timing *timing, uint64_t ticks);
/* Converts the parts so that they add up to the converted waiting if they did so in ticks. */
struct wait_parts timing_parts_ns(const struct timing *timing, struct wait_parts ticks);
double timing_fractional_ns(const struct timing *timing, double ticks);

/* What the hooks cost over all these calls, including the part that fell outside instrumented
 * code. */
uint64_t timing_hook_ns(const struct timing *timing, const struct replay_totals *totals);

/* An uncertainty is at least a tenth of the cost that it is about. */
enum { UNCERTAINTIES_PER_COST = 10 };

/* Returns margins for a time of which a summary has only the uncertainty. */
struct margins margins_of_uncertainty(uint64_t uncertainty_ns, bool has_untimed_calls);

struct times net_time_of_thread(const struct timing *timing, const struct replay_totals *totals);

/* Fills in one item of `times` for each node. The inclusive time of PATH_EMPTY is that of all
 * roots. The time of an untimed frame goes to its nearest timed caller, and inclusive times are
 * exact sums of exclusive ones. `unpaid_ticks` gets the hook cost that could not be taken out
 * because even the roots had no time left. Returns false without memory. */
bool net_time_of_paths(const struct timing *timing, const struct path_tree *tree,
                       struct path_time *times, double *unpaid_ticks);

/* The time of one timed frame or of a thread, and all that is to be taken out of it. */
struct charges {
    uint64_t ticks, stall_ticks, wait_ticks;
    struct wait_parts wait_parts;
    uint64_t own_calls, timed_callees, untimed_callees, spared_shares, value_units;
    double carried_ticks; /* cost that callees had no time left for */
};

/* What a node has collected from its children. */
struct subtree {
    struct charges charges;
    uint64_t timed_calls, untimed_calls, spared_shares, value_units; /* in the whole subtree */
};

/* Does one step of net_time_of_paths, for callers that keep their paths in another form. All
 * children of the node must have had their step. `own` and `time->inclusive` start at zero, and
 * must be what those steps were given as `caller` and `caller_inclusive`. */
void net_time_of_node(const struct timing *timing, const struct path_node *node,
                      const struct path_details *details, struct subtree *own,
                      struct path_time *time, struct subtree *caller,
                      struct times *caller_inclusive);

/* Lowers the hook costs by the share that the paths had no time for, so that the net times of
 * threads agree with those of paths. */
struct timing timing_as_paid(const struct timing *timing, const struct replay_totals *totals,
                             double unpaid_ticks);

#endif
