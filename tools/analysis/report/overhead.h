/* Judges what the hooks cost a traced run. For views and formats. */
#ifndef TOOLS_ANALYSIS_REPORT_OVERHEAD_H
#define TOOLS_ANALYSIS_REPORT_OVERHEAD_H

#include "tools/analysis/sources/symbolizer.h"

/* Net time less waiting: what the run would have taken of the processors without tracing. */
uint64_t totals_running_ns(const struct profile_totals *totals);

/* Whether TRACE_TINY=skip removed the hooks of any function. */
bool any_function_skipped(const struct profile *profile);

/* Sets `warning` to a sentence with the remedy when the hooks dominate the trace, and otherwise to
 * NULL. False without memory. */
bool overhead_warning(struct symbolizer *symbolizer, const char **warning);

#endif
