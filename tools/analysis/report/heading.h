/* The facts about a whole report, which JSON has at its top level. For formats. */
#ifndef TOOLS_ANALYSIS_REPORT_HEADING_H
#define TOOLS_ANALYSIS_REPORT_HEADING_H

#include "tools/analysis/report/report.h"

/* They take no row. */
extern const struct field HEADING_FIELDS[];

#endif
