/* Writes what the page knows about each function: its names, its totals over all paths, the
 * durations of its calls, and its source. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_FUNCTIONS_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_FUNCTIONS_H

#include "tools/analysis/output/html/data.h"

/* Writes the members "functions" and "prunedFunctions". It lists the `limit` costliest functions
 * and every function that the data mentions, so call it after everything that refers to functions.
 * The costliest functions get their source text, up to `source_bytes` in all. */
void put_functions(struct page_data *data, size_t limit, size_t source_bytes);

#endif
