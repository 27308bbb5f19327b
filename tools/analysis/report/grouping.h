/* Adds up call paths into rows. For views only. */
#ifndef TOOLS_ANALYSIS_REPORT_GROUPING_H
#define TOOLS_ANALYSIS_REPORT_GROUPING_H

#include "tools/analysis/report/report.h"

/* Whether a summary had no room for some paths, and gives their totals by function instead. */
bool any_path_folded(const struct profile *profile);

/* The name of the row that has a function of this kind in the place of a module or a file. NULL for
 * a real function. */
const char *stand_in_group(enum function_kind kind);

/* Adds a path to a row, with its inclusive time only if it is `outermost` among the row's paths. */
void row_add_path(struct row *row, const struct profile *profile, const struct profile_path *path,
                  bool outermost);

/* Adds each path to the row of its function, `row_of[function]`, and drops the rows that get none.
 * A path inside another of the same row adds no inclusive time. Folded paths go to the rows of
 * their functions, and not to that of "(more paths)". False without memory. */
bool group_paths(struct report *report, const uint32_t *row_of);

/* Makes one row for each function that is on a path. False without memory. */
bool group_paths_by_function(struct report *report);

/* Makes one row for each different text, of which there is one for each function, perhaps NULL. A
 * row's name is its text. False without memory. */
bool group_paths_by_text(struct report *report, const char *const *texts);

#endif
