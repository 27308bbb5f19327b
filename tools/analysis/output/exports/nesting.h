/* Sorts the slices of a timeline. Slices arrive when they end, and come out as beginnings and ends
 * in the order in which those happened on each track. The order matters because a viewer has
 * nothing else to tell how slices with equal times nest. The memory needed grows only with the
 * number of tracks and their depth. One thread at a time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_NESTING_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_NESTING_H

#include "tools/analysis/base/spool.h"
#include "tools/analysis/model/profile.h"

/* A stretch of time on one track, such as a call. Sorting looks only at the times, the track and
 * the depth. */
struct slice {
    uint64_t start_ns, end_ns;
    uint64_t switched_out_ns;
    struct span values; /* any bytes that go with it */
    uint32_t track;     /* counted from 0 */
    uint32_t depth;     /* greater than that of any slice around it */
    uint32_t function, labels;
    uint32_t kind; /* as in profile_span */
    bool has_start, has_end;
};

/* All zero is an empty one. */
struct nesting {
    struct spool slices, edges;
    struct buffer open; /* the slices that enclose the current one, on all tracks */
    uint32_t first_free;
    struct buffer values; /* of the latest slice that was taken from a spool */
    /* Each slice takes three steps: it is sorted, it begins and it ends. */
    uint64_t steps, steps_done;
    struct profile_progress progress; /* the caller may set this */
};

void nesting_deinit(struct nesting *nesting);

/* A slice must be added after the slices of its track that lie inside it or before it. Returns
 * false on failure. */
bool nesting_add(struct nesting *nesting, const struct slice *slice);

/* Call this once, after the last slice. Returns false on failure. */
bool nesting_sort(struct nesting *nesting, size_t track_count);

/* Gives the next beginning or end. For an end it sets only `end_ns` and `track`. The values last
 * until the next call. Returns false after the last one, and on failure. */
bool nesting_next(struct nesting *nesting, struct slice *slice, bool *begins);

/* Returns the errno value of the first failure, or 0. */
int nesting_error(const struct nesting *nesting);

#endif
