/* Reduces a profile to what happened in one stretch of time. One thread at a time. */
#ifndef TOOLS_CTL_MEASURE_DIFFERENCE_H
#define TOOLS_CTL_MEASURE_DIFFERENCE_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/model/profile.h"

/* The figures of a summary at one moment. All zero is those at its start. */
struct baseline {
    struct keyed_table paths; /* by the parent's place in this table, and the function */
    struct profile_totals totals;
    uint64_t hook_ns, dropped_events, ended_threads;
};

void baseline_deinit(struct baseline *baseline);

/* Takes the baseline off the paths, threads and process of a later profile of the same summary, and
 * makes that profile the new baseline. Follow it with drop_idle_paths. False without memory. */
bool baseline_advance(struct baseline *baseline, struct profile *profile);

/* Removes the paths that have neither calls nor time. False without memory. */
bool drop_idle_paths(struct profile *profile);

#endif
