/* Finds the part of one call's subtree that sets it apart from a typical call, which is the mean of
 * the other calls of its function. For views and formats. */
#ifndef TOOLS_ANALYSIS_VIEWS_CONTRAST_H
#define TOOLS_ANALYSIS_VIEWS_CONTRAST_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/report/report.h"

enum { CONTRAST_MAX_ROWS = 100 }; /* for one call */

/* What a typical call does on the path of an inner row. Times are raw. */
struct typical {
    double calls;
    uint64_t inclusive_ns, exclusive_ns;
    bool known; /* there is another call */
};

/* report->facts has one for each inner row. All but `typical` are set only for a call's first. */
struct call_facts {
    struct typical typical;
    struct profile_span span;
    uint32_t cause;    /* the inner row whose exclusive time exceeds the typical one most */
    bool is_slower;    /* than typical. Otherwise the rows are those with most of its time */
    bool is_cut_short; /* there was no room for all the rows that stand out */
};

/* Appends the inner rows of a call that an event cursor gave, depth first from the call itself, and
 * their facts. `path_ends` is from find_subtree_ends for the profile's paths. False without memory,
 * or with a refusal. */
bool contrast_add(struct report *report, const uint32_t *path_ends,
                  const struct profile_span *call);

/* For each path the first after its subtree, in an array that the caller frees, or NULL. */
uint32_t *find_subtree_ends(const struct profile *profile);

/* Of a call's row or of an inner row. */
const struct call_facts *row_call_facts(const struct report *report, const struct row *row);

#endif
