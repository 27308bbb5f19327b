/* Writes the comparison that the page shows under --diff. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_DIFFERENCE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_DIFFERENCE_H

#include "tools/analysis/output/html/data.h"

struct page_difference {
    struct view view;
    struct report functions; /* what --diff lists by function; all zero without a comparison */
};

/* Returns false without memory. Call report_deinit on `functions` either way. */
bool page_difference_init(struct page_difference *difference, const struct report *report);

/* Writes the member "difference", with at most `limit` paths and as many functions. Writes nothing
 * if the report has no comparison. */
void put_difference(struct page_data *data, const struct page_difference *difference, size_t limit);

#endif
