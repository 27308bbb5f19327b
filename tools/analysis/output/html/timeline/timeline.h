/* Reads the events again, and collects everything that the page shows along a time axis. For
 * html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_TIMELINE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_TIMELINE_H

#include "tools/analysis/output/html/timeline/kept_calls.h"
#include "tools/analysis/output/html/timeline/lanes.h"

struct page_timeline {
    const char *absence; /* a sentence on why there is no timeline, or NULL */
    struct step_grid grid;
    struct lanes lanes;
    struct kept_calls calls;
};

/* If a trace cannot be read again, the profile gets a warning. Returns false without memory. Call
 * page_timeline_deinit either way. */
bool page_timeline_init(struct page_timeline *timeline, struct report *report);
void page_timeline_deinit(struct page_timeline *timeline);

/* One after the other, these write the member "timeline", or "noTimeline" if there is none. Its
 * limits are halved so many times. They may be called again with more halvings, but not with fewer.
 */
void put_timeline_steps(struct page_data *data, struct page_timeline *timeline, unsigned halvings);
void put_timeline_calls(struct page_data *data, struct page_timeline *timeline, unsigned halvings);

#endif
