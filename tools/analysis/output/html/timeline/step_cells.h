/* The cells of a step grid, and how they are pruned. Only step_grid.c uses this. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_STEP_CELLS_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_STEP_CELLS_H

#include "tools/analysis/output/html/timeline/step_grid.h"

struct cell_of_step {
    uint32_t step;
    struct slice_part part;
};

/* A function has pruned paths in no step before `first`, and in none from `end` on. */
struct pruned_steps {
    uint32_t first, end;
};

/* All three return false, or NULL, without memory. */
bool cells_add(struct step_grid *grid, uint32_t step, struct slice_part part);

/* Returns a copy of the cells that is sorted by step and node. The caller frees it. */
struct cell_of_step *cells_sorted(const struct keyed_table *cells);

/* Moves the counts of the lightest cells to nodes that stand for the pruned paths below their
 * nearest kept caller, until at most `limit` cells remain. */
bool cells_prune(struct step_grid *grid, size_t limit);

#endif
