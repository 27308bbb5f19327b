/* Keeps what replay counted on each path in each step of the timeline. For a range that the user
 * selects, the page adds up these counts and works out the times, as loading does for --from and
 * --to. The grid's size is bounded, however long the run is and however many paths it has. For
 * html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_STEP_GRID_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_STEP_GRID_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/cursor/slices.h"
#include "tools/analysis/output/html/data.h"

enum { MAX_CELLS = 500000 };

struct step_grid {
    const struct report *report;
    struct steps steps;
    struct slice_nodes nodes;
    struct buffer cells, details;
    struct buffer latest_cells; /* by node, an index plus 1 */
    struct keyed_table costs;   /* of the hooks, by step and process */
    struct timing *timings;     /* by process */
    struct pruned_steps *lacks; /* by function */
};

/* The functions that return bool return false without memory. Call step_grid_deinit either way. */
bool step_grid_init(struct step_grid *grid, const struct report *report);
void step_grid_deinit(struct step_grid *grid);

bool step_grid_add(struct step_grid *grid, const struct slice *slice);

/* Writes the grid as members of the timeline's object. The paths with the least time in a step are
 * pruned from that step until at most `limit` cells remain. The pruning cannot be undone. */
void put_step_grid(struct page_data *data, struct step_grid *grid, size_t limit);

#endif
