/* What replay has counted on all the paths of one trace. Replay's own trees are built for speed, so
 * they are kept small by moving their figures here. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MODEL_PATH_SUMS_H
#define TOOLS_ANALYSIS_MODEL_PATH_SUMS_H

#include "core/replay/net_time.h"
#include "tools/analysis/model/path_index.h"
#include "tools/analysis/model/profile.h"

struct path_sums {
    struct path_index index; /* with frames as in the format */
    uint32_t last_function;  /* the highest id that replay has met */
    struct packed_array figures;
    struct packed_array settled; /* struct profile_path */
};

void path_sums_init(struct path_sums *sums);
void path_sums_deinit(struct path_sums *sums);

/* Adds the nodes that have figures, those whose item in `places` is not 0, and their ancestors.
 * Stores where each went in `places`. `timer` has their histograms, or is NULL.
 * False without memory, or when the index is full. */
bool path_sums_add(struct path_sums *sums, const struct path_tree *tree,
                   const struct call_timer *timer, uint32_t *places);

/* Turns ticks into times, as net_time_of_paths does. Call it once. False without memory. */
bool path_sums_settle(struct path_sums *sums, const struct timing *timing, double *unpaid_ticks);

/* Gives the figures of a settled path, once. The caller frees its durations. */
struct profile_path path_sums_take(struct path_sums *sums, uint32_t path);

#endif
