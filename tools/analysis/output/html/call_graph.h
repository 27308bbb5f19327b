/* Adds up who calls whom over all paths, including the paths that the page's tree leaves out. For
 * html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_CALL_GRAPH_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_CALL_GRAPH_H

#include "tools/analysis/output/html/data.h"

/* Writes the member "edges", with the `limit` costliest pairs of caller and callee. The others are
 * counted in data->functions. */
void put_call_graph(struct page_data *data, size_t limit);

#endif
