/* What the views of single calls share. */
#ifndef TOOLS_ANALYSIS_VIEWS_SINGLE_CALLS_SINGLE_CALLS_H
#define TOOLS_ANALYSIS_VIEWS_SINGLE_CALLS_SINGLE_CALLS_H

#include "tools/analysis/report/report.h"

/* Warns of the traces that have only totals. If all are such, and no call `was_found`, it refuses
 * the report and returns false. */
bool explain_summaries(struct report *report, bool was_found);

#endif
