/* Hooks may make calls many times as slow if the processor would otherwise work on many of them at
 * once. The runtime marks the functions that hold such time. One thread at a time may use a
 * profile. */
#ifndef TOOLS_ANALYSIS_MODEL_OVERLAP_H
#define TOOLS_ANALYSIS_MODEL_OVERLAP_H

#include "tools/analysis/model/profile.h"

struct overlap {
    uint64_t ns;       /* the running time of all such functions */
    uint32_t function; /* of the path that has most of it */
};

/* Lets the ranges of those functions reach down to their waiting time, and those of their callers,
 * threads and processes as much further. Doing it again changes nothing. Returns false without
 * memory. */
bool profile_widen_overlapping(struct profile *profile, struct overlap *overlap);

#endif
