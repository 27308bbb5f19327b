/* A profile is what a capture has collected: its call paths with their counts and times, and how
 * long single calls took. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_PROFILE_H
#define RUNTIME_CAPTURE_CAPTURE_PROFILE_H

#include "core/replay/net_time.h"
#include "runtime/capture/capture_trim.h"

struct capture_profile {
    struct path_tree tree;
    struct buffer
        histograms; /* of durations in net ticks, by node; later nodes may have none yet */

    struct buffer allocations; /* by node, their number and their bytes; later nodes have none */
    struct value_reader *values;
    struct capture_trim trim;
    struct call_timer timer;
    struct hook_costs costs; /* of the run being replayed */
    double timed_calls, inner_ticks,
        outer_ticks; /* the number of timed calls, and their hooks' total cost */
    struct timing timing;
    bool has_timing;
};

/* Replays a run into the profile. `*profile` stays NULL until a run has a call. False without
 * memory. */
bool capture_profile_add(struct capture_profile **profile, struct trim_buffers *buffers,
                         const struct event_block *run);
void capture_profile_destroy(struct capture_profile *profile);

void capture_profile_forget_thread(struct capture_profile *profile, uint32_t thread);

/* Lets the calls that are still open last until `end_ticks`. */
void capture_profile_end(struct capture_profile *profile, uint64_t end_ticks);

/* The clock's rate and the hooks' mean costs. They stay the same until more events come, so that
 * the answers to several queries agree. */
const struct timing *capture_profile_timing(struct capture_profile *profile);

/* NULL if no call on that path has returned. */
const struct histogram *capture_profile_histogram(const struct capture_profile *profile,
                                                  uint32_t node);

#endif
