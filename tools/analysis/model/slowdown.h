/* A program that hooks have slowed also waits longer. It is preempted in proportion to how long it
 * runs, and a thread may wait for a slowed one, or for its processor. This bounds both. It only
 * reads the profile. html/page/model/figure.js has the same rule. */
#ifndef TOOLS_ANALYSIS_MODEL_SLOWDOWN_H
#define TOOLS_ANALYSIS_MODEL_SLOWDOWN_H

#include "tools/analysis/model/profile.h"

struct slowdown {
    struct times all; /* of all processes */
    uint64_t threads; /* that are traced, whatever the selection */
};

struct slowdown profile_slowdown(const struct profile *profile);

/* How much of this waiting the untraced program may not have. */
uint64_t slowdown_waiting_ns(const struct slowdown *slowdown, const struct times *times);

#endif
