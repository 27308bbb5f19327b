/* Holds what replay has counted on all paths of one trace, in ticks and by the trace's own ids.
 * Replay's path trees are fast but large, so their figures are moved here whenever they grow too
 * much. At the end the ticks are settled: they become times. One thread at a time may use the
 * sums. */
#ifndef TOOLS_ANALYSIS_MODEL_PATH_SUMS_H
#define TOOLS_ANALYSIS_MODEL_PATH_SUMS_H

#include "core/replay/net_time.h"
#include "tools/analysis/model/path_index.h"
#include "tools/analysis/model/profile.h"

struct path_sums {
    struct path_index index; /* with frames as in the format */
    uint32_t last_function;  /* the highest id that replay has met */
    /* The counts and ticks of each path, until they are settled. */
    struct packed_array figures;
    struct packed_array settled; /* struct profile_path */
};

void path_sums_init(struct path_sums *sums);
void path_sums_deinit(struct path_sums *sums);

/* Adds the nodes of a tree that have figures or a nonzero item in `places`, and their ancestors.
 * `places` gets the path that each node became. `timer` has the nodes' histograms, or is NULL.
 * Returns false without memory, or if the index is full. */
bool path_sums_add(struct path_sums *sums, const struct path_tree *tree,
                   const struct call_timer *timer, uint32_t *places);

/* Turns ticks into times, as net_time_of_paths does for a tree. Call it once. Returns false without
 * memory. */
bool path_sums_settle(struct path_sums *sums, const struct timing *timing, double *unpaid_ticks);

/* Removes a settled path and returns its figures. The caller frees its durations. */
struct profile_path path_sums_take(struct path_sums *sums, uint32_t path);

#endif
