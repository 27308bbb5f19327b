/* What the page shows under --diff. For html/ only. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_DIFFERENCE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_DIFFERENCE_H

#include "tools/analysis/output/html/data.h"

/* The member "difference", with at most `limit` paths and as many functions. Nothing without a
 * comparison. */
void put_difference(struct page_data *data, size_t limit);

#endif
