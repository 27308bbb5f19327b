/* Turns a sampler's counts into a profile. Each sample stands for an equal part of the time that
 * the sampling took. One thread at a time. */
#ifndef TOOLS_CTL_MEASURE_ESTIMATE_H
#define TOOLS_CTL_MEASURE_ESTIMATE_H

#include "tools/ctl/measure/sampler.h"

/* The profile has the sampler's threads, in their order. Its text belongs to the sampler's `names`,
 * which must outlive it. Returns NULL without memory. */
struct profile *estimate_profile(struct sampler *sampler, bool labels_apart);

#endif
