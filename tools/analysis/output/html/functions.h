/* Writes what the page knows about each function: its names, its totals over all paths, the
 * durations of its calls, and its source. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_FUNCTIONS_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_FUNCTIONS_H

#include "tools/analysis/output/html/timeline/kept_calls.h"
#include "tools/analysis/sources/source_text.h"

/* What the functions' data is made from. */
struct function_parts {
    const struct report *totals; /* --by-function, with percentiles */
    const struct kept_calls *calls;
    struct source_texts *texts;
};

/* Writes the members "functions", "total" and "prunedFunctions". It lists the `limit` costliest
 * functions and every function that the data mentions, so call it after everything that refers to
 * functions. The costliest functions get their source text, up to `source_bytes` in all. */
void put_functions(struct page_data *data, const struct function_parts *parts, size_t limit,
                   size_t source_bytes);

#endif
