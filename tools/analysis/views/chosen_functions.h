/* The functions that a view's PATTERN names. For views only. */
#ifndef TOOLS_ANALYSIS_VIEWS_CHOSEN_FUNCTIONS_H
#define TOOLS_ANALYSIS_VIEWS_CHOSEN_FUNCTIONS_H

#include "tools/analysis/report/report.h"

/* For each function whether it is named, in an array that the caller frees. Gives report->total a
 * name for them, and the function if only one is on a path. NULL without memory or with a refusal.
 */
bool *report_find_named(struct report *report);

#endif
