/* Reduces the profile of a running summary to what has happened since an earlier look at it. One
 * thread at a time may use a baseline. */
#ifndef TOOLS_CTL_MEASURE_DIFFERENCE_H
#define TOOLS_CTL_MEASURE_DIFFERENCE_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/model/profile.h"

/* The figures of a summary at one moment. All zero stands for the start of the process. */
struct baseline {
    struct keyed_table paths; /* by the parent's place in this table, and the function */
    struct profile_totals totals;
    uint64_t hook_ns, dropped_events, ended_threads;
};

void baseline_deinit(struct baseline *baseline);

/* Subtracts the baseline from the paths, threads and process of a later profile of the same
 * summary. That profile's original figures become the new baseline. Call drop_idle_paths
 * afterwards. Returns false without memory. */
bool baseline_advance(struct baseline *baseline, struct profile *profile);

/* Removes the paths that have neither calls nor time. Returns false without memory. */
bool drop_idle_paths(struct profile *profile);

#endif
