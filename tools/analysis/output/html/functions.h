/* The page's functions: names, totals over all paths, latencies and source. For html/ only. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_FUNCTIONS_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_FUNCTIONS_H

#include "tools/analysis/output/html/data.h"

/* The members "functions" and "prunedFunctions". It lists the `limit` heaviest and those that have
 * been mentioned, so it follows all that refers to functions. The heaviest get their source, until
 * that has taken `source_bytes`. */
void put_functions(struct page_data *data, size_t limit, size_t source_bytes);

#endif
