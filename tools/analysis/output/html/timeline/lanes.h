/* A lane is a thread's row on the page's timeline. It shows when the thread ran, when it waited,
 * and when the tracer held it up. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_LANES_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_LANES_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/output/html/timeline/step_grid.h"

struct lanes {
    const struct step_grid *grid;
    struct lane *lanes; /* by thread */
    size_t count;
};

/* The functions that return bool return false without memory. Call lanes_deinit either way. */
bool lanes_init(struct lanes *lanes, const struct step_grid *grid);
void lanes_deinit(struct lanes *lanes);

bool lanes_add_slice(struct lanes *lanes, const struct slice *slice);
bool lanes_add_gap(struct lanes *lanes, const struct profile_span *gap);

/* Writes the `limit` heaviest lanes as members of the timeline's object. If they have more than
 * `stretch_limit` stretches of equal activity, neighbouring ones are averaged. */
void put_lanes(struct page_data *data, struct lanes *lanes, size_t limit, size_t stretch_limit);

#endif
