/* What a capture has taken in: its paths with their calls and times, and how long single calls
 * took. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_PROFILE_H
#define RUNTIME_CAPTURE_CAPTURE_PROFILE_H

#include "core/replay/net_time.h"
#include "runtime/capture/capture_trim.h"

struct capture_profile {
    struct path_tree tree;
    struct buffer histograms; /* by node, as far as there are any, in net ticks */

    struct capture_trim trim;
    struct call_timer timer;
    struct hook_costs costs;                      /* of the run being replayed */
    double timed_calls, inner_ticks, outer_ticks; /* sums */
    struct timing timing;
    bool has_timing;
};

/* Creates the profile with the first call. False without memory. */
bool capture_profile_add(struct capture_profile **profile, const struct event_block *run);
void capture_profile_destroy(struct capture_profile *profile);

void capture_profile_forget_thread(struct capture_profile *profile, uint32_t thread);

/* Gives the calls that threads are still in their time up to `end_ticks`. */
void capture_profile_end(struct capture_profile *profile, uint64_t end_ticks);

/* It stays the same until more events come, so that answers agree with each other. */
const struct timing *capture_profile_timing(struct capture_profile *profile);

/* NULL if no call on that path has returned. */
const struct histogram *capture_profile_histogram(const struct capture_profile *profile,
                                                  uint32_t node);

#endif
