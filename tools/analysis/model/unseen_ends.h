/* A function may end with a jump to code without hooks, which returns to other such code. No hook
 * sees that return, so the time around it may be either the function's or its caller's. This works
 * out how much time is in doubt. One thread at a time may use a profile. */
#ifndef TOOLS_ANALYSIS_MODEL_UNSEEN_ENDS_H
#define TOOLS_ANALYSIS_MODEL_UNSEEN_ENDS_H

#include "tools/analysis/model/profile.h"

/* How much less and more than a figure the true time may be. */
struct doubt {
    struct untimed_bound below, above;
};

struct path_doubts {
    struct doubt exclusive, inclusive;
};

static inline void doubt_add(struct doubt *sum, struct doubt more)
{
    untimed_bound_add(&sum->below, more.below);
    untimed_bound_add(&sum->above, more.above);
}

/* Returns false without memory. */
bool profile_bound_unseen_ends(struct profile *profile);

/* All zero until that has run. */
struct path_doubts profile_doubts_of(const struct profile *profile,
                                     const struct profile_path *path);

#endif
