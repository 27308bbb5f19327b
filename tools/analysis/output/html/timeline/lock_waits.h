/* Keeps the longest single waits for locks, so that a call on the page can say who held it up. For
 * html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_LOCK_WAITS_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIMELINE_LOCK_WAITS_H

#include "tools/analysis/report/report.h"

/* All zero has no waits. */
struct lock_waits {
    struct lock_wait *waits; /* by thread, and then by their ends */
    size_t count;
};

/* Call lock_waits_deinit whether this succeeds or not. */
bool lock_waits_read(struct lock_waits *waits, struct profile *profile,
                     struct profile_error *error);
void lock_waits_deinit(struct lock_waits *waits);

/* Describes the longest wait that ended inside a call, as --slowest does. Appends nothing if there
 * is none. */
void lock_waits_describe(const struct lock_waits *waits, struct report *report, uint32_t thread,
                         uint64_t start_ns, uint64_t end_ns, struct buffer *out);

#endif
