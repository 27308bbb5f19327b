/* --suggest-exclusions: one row for each pattern that matches only short functions which are called
 * often. The pattern is the row's name. This header is for the view's table. */
#ifndef TOOLS_ANALYSIS_VIEWS_EXCLUSIONS_H
#define TOOLS_ANALYSIS_VIEWS_EXCLUSIONS_H

#include "tools/analysis/report/report.h"

/* Returns what the hooks cost for the row's calls, or 0 if the trace does not say. */
uint64_t exclusion_saving_ns(const struct report *report, const struct row *row);

#endif
