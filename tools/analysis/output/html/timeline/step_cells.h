/* The cells of a step grid, and how they are pruned. Only step_grid.c uses this. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_STEP_CELLS_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_STEP_CELLS_H

#include "tools/analysis/output/html/timeline/step_grid.h"

/* The figures of a slice_part. Most cells have only calls and ticks, so the others are apart. */
struct cell_of_step {
    uint32_t step, node, stands;
    uint32_t details; /* an index in the grid's details plus 1, or 0 */
    uint64_t calls, ticks;
};

struct cell_details {
    uint64_t stall_ticks, wait_ticks, spared_shares, value_units;
    struct wait_parts wait_parts;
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

static inline struct cell_details *cell_details(const struct buffer *details,
                                                const struct cell_of_step *cell)
{
    return cell->details ? (struct cell_details *)(void *)details->data + cell->details - 1 : NULL;
}

/* Both return false without memory. */
bool cells_add(struct step_grid *grid, uint32_t step, struct slice_part part);

/* Moves the counts of the lightest cells to nodes that stand for the pruned paths below their
 * nearest kept caller, until at most `limit` cells remain. Those are then sorted by step and node,
 * and no two have both in common. */
bool cells_prune(struct step_grid *grid, size_t limit);

#endif
