/* Adds up call paths into rows, such as one row for each function or file. For views. */
#ifndef TOOLS_ANALYSIS_REPORT_GROUPING_H
#define TOOLS_ANALYSIS_REPORT_GROUPING_H

#include "tools/analysis/report/report.h"

/* A summary that runs out of room "folds" its least important paths: it keeps their totals by
 * function only. This tells whether the profile has such paths. */
bool any_path_folded(const struct profile *profile);

/* Zones and stand-ins such as "(more paths)" have no module or file. This returns the name of the
 * row that collects them instead, or NULL for a real function. */
const char *stand_in_group(enum function_kind kind);

/* Adds a path's figures to a row. Its inclusive time counts only if it is `outermost`, which means
 * that no other path of the row contains it. */
void row_add_path(struct row *row, const struct profile *profile, const struct profile_path *path,
                  bool outermost);

/* Adds each path to the row `row_of[function]`, and drops the rows that get no path. A path inside
 * another path of the same row adds no inclusive time. Folded paths go to the rows of their own
 * functions, and not to the row of "(more paths)". Returns false without memory. */
bool group_paths(struct report *report, const uint32_t *row_of);

/* Makes one row for each function that is on a path. Returns false without memory. */
bool group_paths_by_function(struct report *report);

/* `texts` has a text or NULL for each function. This makes one row for each different text, and
 * names the row after it. Returns false without memory. */
bool group_paths_by_text(struct report *report, const char *const *texts);

#endif
