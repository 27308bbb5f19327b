/* Orders a report's rows and leaves out those that the selection does not want. For report.c. */
#ifndef TOOLS_ANALYSIS_REPORT_RANKING_H
#define TOOLS_ANALYSIS_REPORT_RANKING_H

#include "tools/analysis/report/report.h"

/* A tree stays depth first, and keeps the parent of every row it keeps. False without memory. */
bool rank_rows(struct report *report);

#endif
