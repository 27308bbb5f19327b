/* Chooses what a page of bounded size keeps. For html/ only. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_PRUNING_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_PRUNING_H

#include "tools/analysis/report/report.h"

#define NEVER_KEPT (-1.0)

/* The greater of its shares of all time and of running time, so that what matters under either of
 * the page's switches is kept. */
double weight_of(const struct report *report, const struct times *times);

/* For each weight, whether it is among the `limit` greatest. The earlier one wins a tie, so in a
 * tree that lists parents first, the parents of what is kept are kept. The caller frees it. NULL
 * without memory. */
bool *keep_heaviest(const double *weights, size_t count, size_t limit);

#endif
