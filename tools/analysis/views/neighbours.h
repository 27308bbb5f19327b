/* The rules by which --callers and --callees fill their rows, for the HTML report, which has those
 * rows for all functions at once. */
#ifndef TOOLS_ANALYSIS_VIEWS_NEIGHBOURS_H
#define TOOLS_ANALYSIS_VIEWS_NEIGHBOURS_H

#include "tools/analysis/report/report.h"

/* Adds the calls of a path to a row. If they are recursive, another row has their time. */
void neighbour_add_path(struct row *row, const struct profile *profile,
                        const struct profile_path *path, bool is_recursive);

/* Takes out of a callee's row the time of a path on which it calls the chosen function again. */
void neighbour_lead_back(struct row *row, const struct profile_path *path);

/* The name of the row of --callers for the calls that have no caller on their path. */
const char *no_caller_name(const struct report *report);

#endif
