/* The source of samples for a process that has the runtime. It reads the threads' stacks in the
 * live file, so the process never waits for it. One thread at a time. */
#ifndef TOOLS_CTL_MEASURE_SAMPLER_H
#define TOOLS_CTL_MEASURE_SAMPLER_H

#include "tools/ctl/measure/names.h"
#include "tools/ctl/sampling/source.h"

/* A single look also lists the threads that have run no instrumented code. Their stacks are empty,
 * or show missing frames if the hooks were dormant for a time. Returns NULL without memory. */
struct sample_source *sampler_create(struct names *names, struct samples *samples,
                                     bool is_one_look);

#endif
