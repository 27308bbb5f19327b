/* The columns of a diff in JSON and CSV, and the facts at the top level of its JSON. For
 * diff_view.c. */
#ifndef TOOLS_ANALYSIS_COMPARE_DIFF_DIFF_FIELDS_H
#define TOOLS_ANALYSIS_COMPARE_DIFF_DIFF_FIELDS_H

#include "tools/analysis/report/report.h"

extern const struct field DIFF_HEADING_FIELDS[], DIFF_FIELDS[], DIFF_PERCENTILE_FIELDS[];

#endif
