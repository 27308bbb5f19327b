/* The page has a limited size. This decides which paths, functions and edges are important enough
 * to keep. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_PRUNING_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_PRUNING_H

#include "tools/analysis/report/report.h"

#define NEVER_KEPT (-1.0)

/* Returns the greater of two shares: that of all time, and that of the running time. The page can
 * switch between the two, and what matters in either must be kept. */
double weight_of(const struct report *report, const struct times *times);

void sort_heaviest_first(double *weights, size_t count);

/* Returns an array that tells for each weight whether it is among the `limit` greatest. The earlier
 * weight wins a tie, so if a tree lists parents first, every kept node keeps its parent. The caller
 * frees the array. Returns NULL without memory. */
bool *keep_heaviest(const double *weights, size_t count, size_t limit);

#endif
