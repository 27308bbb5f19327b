/* Gives a walk along a stack the Java frames of a process that holds a JVM. The back ends of all
 * systems share it. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_JAVA_WALK_H
#define TOOLS_CTL_SAMPLING_JAVA_WALK_H

#include "tools/ctl/hotspot/hotspot.h"
#include "tools/ctl/sampling/samples.h"

/* All zero stands for a process without a JVM. */
struct java_walker {
    struct samples *samples;
    struct hotspot *hotspot;
    uint64_t bias;
    uint32_t module;
    struct buffer found;
    struct keyed_table frames; /* ids in the samples, by what the reader has found */
};

/* Call this when a library turns up for which hotspot_is_library holds, as often as you like. */
void java_walker_add_library(struct java_walker *walker, struct samples *samples,
                             struct span library, uint64_t bias, struct hotspot_memory memory);
void java_walker_deinit(struct java_walker *walker);

/* Tells whether java_walker_step is the way on from an address. Ask for every frame, since this
 * also notices when the JVM has started. */
bool java_walker_holds(struct java_walker *walker, uint64_t pc);

/* Like hotspot_step, but it appends the ids of frames in the samples. */
bool java_walker_step(struct java_walker *walker, struct hotspot_registers *registers,
                      struct hotspot_stack stack, struct buffer *frames);

#endif
