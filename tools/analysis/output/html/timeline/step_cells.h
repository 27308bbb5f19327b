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

static inline struct cell_of_step *cells_of(const struct step_grid *grid)
{
    return (struct cell_of_step *)(void *)grid->cells.data;
}

static inline size_t cells_count(const struct step_grid *grid)
{
    return grid->cells.bytes / sizeof(struct cell_of_step);
}

/* Both return false without memory. */
bool cells_add(struct step_grid *grid, uint32_t step, struct slice_part part);

/* Moves the counts of the lightest cells to nodes that stand for the pruned paths below their
 * nearest kept caller, until at most `limit` cells remain. Those are then sorted by step and node,
 * and no two have both in common. */
bool cells_prune(struct step_grid *grid, size_t limit);

#endif
