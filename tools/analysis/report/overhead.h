/* Decides whether the hooks cost a traced run so much that the user should be told, and what to
 * recommend. For views and formats. */
#ifndef TOOLS_ANALYSIS_REPORT_OVERHEAD_H
#define TOOLS_ANALYSIS_REPORT_OVERHEAD_H

#include "tools/analysis/model/overlap.h"
#include "tools/analysis/report/report.h"

/* Returns net time less waiting, which is the processor time that the run would have taken
 * untraced. */
uint64_t totals_running_ns(const struct profile_totals *totals);

/* Appends the share of these processes' running time that the tracer took. Hooks also slow the work
 * around them, so where the net time has a wide range, the share goes by the likely place in it.
 * If the measured part, in hooks and stalls, is much less, that follows. */
void append_overhead_share(struct buffer *out, const struct profile_process *processes,
                           size_t count);

/* If the hooks dominate the trace, this sets the report's `overhead_warning` to a sentence that
 * names one remedy. Returns false without memory. */
bool overhead_warning(struct report *report, struct overlap overlap);

#endif
