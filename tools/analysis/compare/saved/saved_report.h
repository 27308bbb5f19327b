/* Reads a JSON or CSV report back as a run, so that it can be a baseline. The report may have been
 * saved again by an editor or a spreadsheet. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_SAVED_SAVED_REPORT_H
#define TOOLS_ANALYSIS_COMPARE_SAVED_SAVED_REPORT_H

#include "tools/analysis/compare/run.h"
#include "tools/analysis/report/selection/function_filter.h"

/* Fills an empty run from the contents of a file. Functions that the filter removes are left out.
 * On failure it appends a message that names the file to `error`. */
bool saved_report_read(struct run *run, const char *name, struct span contents,
                       struct function_filter *filter, struct buffer *error);

#endif
