/* Reads the events a second time, and collects everything that the page shows along a time axis.
 * For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_H

#include "tools/analysis/output/html/lanes.h"

struct page_timeline {
    const char *absence; /* a sentence on why there is no timeline, or NULL */
    struct time_grid grid;
    struct lanes lanes;
};

/* If a trace cannot be read again, the profile gets a warning. Returns false without memory. Call
 * page_timeline_deinit either way. */
bool page_timeline_init(struct page_timeline *timeline, struct report *report);
void page_timeline_deinit(struct page_timeline *timeline);

/* Writes the member "timeline", or "noTimeline" if there is none. It may be called again with lower
 * limits, but not with higher ones. */
void put_timeline(struct page_data *data, struct page_timeline *timeline, size_t cell_limit,
                  size_t call_limit);

#endif
