/* Writes the comparison that the page shows under --diff. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_DIFFERENCE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_DIFFERENCE_H

#include "tools/analysis/output/html/data.h"

/* Writes the member "difference", with at most `limit` paths and as many functions. Writes nothing
 * if the report has no comparison. */
void put_difference(struct page_data *data, size_t limit);

#endif
