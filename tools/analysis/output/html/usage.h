/* Writes what the program allocated, and which locks it waited for. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_USAGE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_USAGE_H

#include "tools/analysis/output/html/data.h"

/* A report is all zero if the profile has nothing for it. */
struct page_usage {
    struct report locks, allocations, allocation_tree;
};

/* A failure sets json.failed. Call page_usage_deinit either way. */
void page_usage_init(struct page_usage *usage, struct page_data *data);
void page_usage_deinit(struct page_usage *usage);

/* Writes the members "locks", "allocations" and "allocationTree", each with at most `limit` rows.
 */
void put_usage(struct page_data *data, struct page_usage *usage, size_t limit);

#endif
