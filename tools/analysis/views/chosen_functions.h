/* Finds the functions that the PATTERN of --callers, --callees or --slowest chooses. For those
 * views. */
#ifndef TOOLS_ANALYSIS_VIEWS_CHOSEN_FUNCTIONS_H
#define TOOLS_ANALYSIS_VIEWS_CHOSEN_FUNCTIONS_H

#include "tools/analysis/report/report.h"

/* Returns an array that tells for each function whether it is chosen. The caller frees it. It also
 * sets report->total.name to a name for the chosen functions, and report->total.function if just
 * one of them is on a path. Returns NULL without memory, or with report->refusal set. */
bool *report_choose_functions(struct report *report);

#endif
