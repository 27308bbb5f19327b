/* Reads the events again for all that the page shows by time. For html/ only. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_H

#include "tools/analysis/output/html/lanes.h"

struct page_timeline {
    const char *absence; /* why there is none, or NULL */
    struct time_grid grid;
    struct lanes lanes;
};

/* A trace that cannot be read again gives a warning. False without memory. Either way the timeline
 * needs page_timeline_deinit. */
bool page_timeline_init(struct page_timeline *timeline, struct report *report);
void page_timeline_deinit(struct page_timeline *timeline);

/* The member "timeline", or else "noTimeline". The limits must not rise from call to call. */
void put_timeline(struct page_data *data, struct page_timeline *timeline, size_t cell_limit,
                  size_t call_limit);

#endif
