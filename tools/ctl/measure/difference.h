/* Reduces the profile of a running summary to what has happened since an earlier look at it. One
 * thread at a time may use it. */
#ifndef TOOLS_CTL_MEASURE_DIFFERENCE_H
#define TOOLS_CTL_MEASURE_DIFFERENCE_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/model/profile.h"

/* The figures of a summary at one moment. All zero stands for the start of the process. */
struct earlier_totals {
    struct keyed_table paths; /* keyed by the parent's index in this table, and by the function */
    struct profile_totals totals;
    uint64_t hook_ns, dropped_events, ended_threads;
};

void earlier_totals_deinit(struct earlier_totals *earlier_totals);

/* Subtracts the earlier totals from the paths, threads and process of a later profile of the same
 * summary. That profile's original figures become the new earlier totals. Call drop_idle_paths
 * afterwards. Returns false without memory. */
bool subtract_earlier_totals(struct earlier_totals *earlier_totals, struct profile *profile);

/* Removes the paths that have neither calls nor time. Returns false without memory. */
bool drop_idle_paths(struct profile *profile);

#endif
