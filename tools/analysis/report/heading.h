/* The facts about a report as a whole, such as whether its trace is complete. JSON has them at its
 * top level. For formats. */
#ifndef TOOLS_ANALYSIS_REPORT_HEADING_H
#define TOOLS_ANALYSIS_REPORT_HEADING_H

#include "tools/analysis/report/report.h"

/* The getters of these fields ignore their row. */
extern const struct field HEADING_FIELDS[];

#endif
