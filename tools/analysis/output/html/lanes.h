/* A lane is a row of the page's timeline. It shows when a thread ran and waited, and the thread's
 * longest calls. Threads beyond a fixed number share a lane. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_LANES_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_LANES_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/output/html/time_grid.h"

enum { MAX_DRAWN_CALLS = 40000 };

struct lanes {
    const struct profile *profile;
    const struct buckets *buckets;
    struct lane *lanes;
    size_t count;
    uint32_t *lane_of; /* for each thread, its lane, or PROFILE_NONE if it recorded no time */
    struct lane_bucket *activity; /* indexed by lane, and then by bucket */
    struct drawn_call *calls;     /* the longest calls so far, in no order */
    size_t call_count;
    uint64_t dropped_ns; /* calls that took less than this are not kept */
};

/* Returns false without memory. Call lanes_deinit either way. */
bool lanes_init(struct lanes *lanes, const struct profile *profile, const struct buckets *buckets);
void lanes_deinit(struct lanes *lanes);

void lanes_add(struct lanes *lanes, const struct profile_span *span);

/* Writes the lanes as members of the timeline's object. It keeps only the `call_limit` longest
 * calls, and a later call with a higher limit cannot bring the others back. */
void put_lanes(struct page_data *data, struct lanes *lanes, size_t call_limit);

#endif
