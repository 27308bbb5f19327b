/* An untimed call's time is in the exclusive time of its nearest timed caller. This works out how
 * much time that can be. One thread at a time may use a profile. */
#ifndef TOOLS_ANALYSIS_MODEL_UNTIMED_CALLS_H
#define TOOLS_ANALYSIS_MODEL_UNTIMED_CALLS_H

#include "tools/analysis/model/profile.h"

/* The longest mean time of an untimed call in any process, or UINT64_MAX if that is unknown. */
uint64_t profile_tiny_ns(const struct profile *profile);

/* The most that untimed calls without a timed caller can have taken. Their time is in no path. */
uint64_t profile_lifetime_of_threads_ns(const struct profile *profile);

/* Sets `untimed` and `untimed_callees_ns` of all paths. Untimed calls took no more than their
 * callers have, and no more than `tiny_ns` each on average, unless the path's timed calls took
 * longer. `all` gets the most that all of them together may have taken. Returns false without
 * memory. */
bool profile_bound_untimed_calls(struct profile *profile, uint64_t tiny_ns,
                                 struct untimed_bound *all);

struct untimed_bound untimed_bound_least(struct untimed_bound a, struct untimed_bound b);

#endif
