/* What the table of --calls needs of that view. */
#ifndef TOOLS_ANALYSIS_VIEWS_SINGLE_CALLS_CALLS_H
#define TOOLS_ANALYSIS_VIEWS_SINGLE_CALLS_CALLS_H

#include "tools/analysis/cursor/call_sequence.h"
#include "tools/analysis/report/report.h"

/* Returns the next line and where it ran. It returns NULL after the last, with report->cut_rows set
 * if that is because of --top, and with report->refusal set after a failure. */
const struct sequence_line *calls_next_line(struct report *report, struct sequence_place *place);

#endif
