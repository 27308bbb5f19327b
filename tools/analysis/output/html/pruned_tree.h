/* Cuts the call tree down to its costliest paths, so that it fits in a page. The time of a pruned
 * path is kept below its nearest kept caller, so the figures of every kept path stay exact. For
 * html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_PRUNED_TREE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_PRUNED_TREE_H

#include "tools/analysis/output/html/data.h"

/* Writes the member "tree", with at most `limit` of the report's rows, which must be paths. */
void put_pruned_tree(struct page_data *data, size_t limit);

#endif
