/* Who calls whom, added up over all paths, also those that the page's tree lacks. For html/ only.
 */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_CALL_GRAPH_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_CALL_GRAPH_H

#include "tools/analysis/output/html/data.h"

/* The members "edges", with the `limit` heaviest pairs of caller and callee, and "prunedEdges". */
void put_call_graph(struct page_data *data, size_t limit);

#endif
