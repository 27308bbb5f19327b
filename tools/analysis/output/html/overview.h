/* What the top of the page says about the traces as a whole. For html/ only. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_OVERVIEW_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_OVERVIEW_H

#include "tools/analysis/output/html/data.h"

/* The member "overview". It has the warnings, so it follows all that may add one. */
void put_overview(struct page_data *data);

#endif
