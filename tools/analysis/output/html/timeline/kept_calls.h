/* Chooses the single calls that the page knows about: the longest of all, which the timeline draws,
 * and the slowest of each function, as --slowest ranks them. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_KEPT_CALLS_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_KEPT_CALLS_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/output/html/data.h"
#include "tools/analysis/output/html/timeline/lock_waits.h"
#include "tools/analysis/replay/digest/call_limits.h"

enum { MAX_DRAWN_CALLS = LONGEST_CALLS };

struct kept_calls {
    const struct profile *profile;
    struct kept_call *drawn; /* the longest calls so far, in no order */
    size_t drawn_count;
    uint64_t dropped_ns;            /* calls that took less than this are not drawn */
    struct slowest_calls **slowest; /* by function; NULL until it has a call */
    struct lock_waits locks;
};

/* The functions that return bool return false without memory. Call kept_calls_deinit either
 * way. */
bool kept_calls_init(struct kept_calls *calls, const struct profile *profile);
void kept_calls_deinit(struct kept_calls *calls);

bool kept_calls_add(struct kept_calls *calls, const struct profile_span *span);

/* Writes the drawn calls as members of the timeline's object. It keeps only the `limit` longest,
 * and a later call with a higher limit cannot bring the others back. */
void put_drawn_calls(struct page_data *data, struct kept_calls *calls, size_t limit);

/* Writes the member "slowest" of a function, if it has any call. */
void put_slowest_calls(struct page_data *data, const struct kept_calls *calls, uint32_t function);

#endif
