/* Explains why one call was slow. It finds the paths inside the call that took longer than in a
 * typical call, which is the mean of the function's other calls. For --slowest and its table. */
#ifndef TOOLS_ANALYSIS_VIEWS_SINGLE_CALLS_CONTRAST_H
#define TOOLS_ANALYSIS_VIEWS_SINGLE_CALLS_CONTRAST_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/report/report.h"

enum { CONTRAST_MAX_ROWS = 100 }; /* the most inner rows that one call gets */

/* What a typical call does on the path of an inner row. Times are raw. */
struct typical {
    double calls;
    uint64_t inclusive_ns, exclusive_ns;
    uint64_t judged_inclusive_ns,
        judged_exclusive_ns; /* the same, or under --running net running times */
    bool known;              /* false if the function has no other call */
};

/* report->facts has one of these for each inner row. The members after `typical` are set only for
 * the first inner row of each call. */
struct call_facts {
    struct typical typical;
    struct profile_span span;
    uint32_t cause; /* the inner row whose exclusive time exceeds the typical one most */
    /* The call took longer than a typical one. If not, the rows just show its costliest paths. */
    bool is_slower;
    bool is_cut_short; /* there was no room for all the rows that stand out */
};

/* Appends the inner rows of a call, and their facts. The rows are in depth-first order, beginning
 * with the call itself. `call` comes from an event cursor, and `path_ends` from find_subtree_ends.
 * Returns false without memory, or with report->refusal set. */
bool contrast_add(struct report *report, const uint32_t *path_ends,
                  const struct profile_span *call);

/* Returns for each path the index of the first path after its subtree. The caller frees the array.
 * Returns NULL without memory. */
uint32_t *find_subtree_ends(const struct profile *profile);

/* `row` may be the row of a call, or an inner row. */
const struct call_facts *row_call_facts(const struct report *report, const struct row *row);

#endif
