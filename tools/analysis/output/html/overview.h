/* Writes what the top of the page says about the traces as a whole. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_OVERVIEW_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_OVERVIEW_H

#include "tools/analysis/output/html/data.h"

/* Writes the member "overview". That includes the warnings, so call it after everything that may
 * add one. */
void put_overview(struct page_data *data);

#endif
