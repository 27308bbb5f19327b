/* Writes the source lines on which samples found each function. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_HOT_LINES_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_HOT_LINES_H

#include "tools/analysis/output/html/data.h"

/* Writes the member "lines", with the `limit` costliest rows of --by-line. Writes nothing if the
 * profile has no lines. */
void put_hot_lines(struct page_data *data, size_t limit);

#endif
