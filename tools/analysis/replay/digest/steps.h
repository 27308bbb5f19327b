/* Divides the time of a profile into the equal steps of a timeline. Any thread may use it. */
#ifndef TOOLS_ANALYSIS_REPLAY_DIGEST_STEPS_H
#define TOOLS_ANALYSIS_REPLAY_DIGEST_STEPS_H

#include "tools/analysis/read/catalog.h"

/* The fewest steps that a timeline asks for, which it does for a profile with many paths. */
enum { MIN_STEPS = 250 };

/* Times count from profile_start_wall_ns. */
struct steps {
    uint64_t from_ns, width_ns;
    uint32_t count;
};

/* Covers a stretch of time with up to about `most` steps. The width is a round number, and
 * `from_ns` is a multiple of it. */
struct steps steps_over(uint64_t from_ns, uint64_t to_ns, size_t most);

uint32_t step_at(const struct steps *steps, uint64_t ns);

/* The steps as the clock of one trace sees them. */
struct trace_steps {
    struct steps steps;
    const struct catalog *catalog;
    uint64_t earliest_ns; /* profile_start_wall_ns */
};

/* Returns the step that has a moment, and sets `end_ticks` to when the next one begins. */
uint32_t trace_step_at(const struct trace_steps *steps, uint64_t ticks, uint64_t *end_ticks);

#endif
