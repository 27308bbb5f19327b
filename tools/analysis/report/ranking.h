/* Sorts a report's rows, and removes the rows that --top, --depth and --min-time leave out. For
 * report.c. */
#ifndef TOOLS_ANALYSIS_REPORT_RANKING_H
#define TOOLS_ANALYSIS_REPORT_RANKING_H

#include "tools/analysis/report/report.h"

/* The rows of a tree stay in depth-first order, and every row that stays keeps its parent. Returns
 * false without memory. */
bool rank_rows(struct report *report);

#endif
