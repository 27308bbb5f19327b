/* --suggest-exclusions: one row, named by its pattern, for each name whose functions are all short
 * and called often. For formats. */
#ifndef TOOLS_ANALYSIS_VIEWS_EXCLUSIONS_H
#define TOOLS_ANALYSIS_VIEWS_EXCLUSIONS_H

#include "tools/analysis/report/report.h"

/* What the hooks cost for the row's calls, or 0 if the trace does not say. */
uint64_t exclusion_saving_ns(const struct report *report, const struct row *row);

#endif
