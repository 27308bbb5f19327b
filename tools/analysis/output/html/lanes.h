/* The rows of the timeline: when each thread ran and waited, and its longest calls. Threads beyond
 * a fixed number share a row. For html/ only. */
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
    uint32_t *lane_of;            /* by thread, or PROFILE_NONE if it recorded no time */
    struct lane_bucket *activity; /* by lane, then by bucket */
    struct drawn_call *calls;     /* the longest so far, in no order */
    size_t call_count;
    uint64_t dropped_ns; /* calls that took less than this are not kept */
};

/* False without memory. Either way the lanes need lanes_deinit. */
bool lanes_init(struct lanes *lanes, const struct profile *profile, const struct buckets *buckets);
void lanes_deinit(struct lanes *lanes);

void lanes_add(struct lanes *lanes, const struct profile_span *span);

/* Members of the timeline. All but the `call_limit` longest calls are dropped for good. */
void put_lanes(struct page_data *data, struct lanes *lanes, size_t call_limit);

#endif
