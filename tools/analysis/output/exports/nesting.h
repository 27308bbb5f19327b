/* Turns slices, which arrive as they end, into their beginnings and ends in the order in which
 * those happened on each track. A viewer sorts by time, and among equal times nothing but this
 * order tells it what lies inside what. Memory follows the tracks and their depth. For exports, one
 * thread at a time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_NESTING_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_NESTING_H

#include "tools/analysis/output/exports/spool.h"

/* Only the times, the track and the depth matter here. */
struct slice {
    uint64_t start_ns, end_ns;
    uint64_t switched_out_ns;
    uint32_t track; /* counted from 0 */
    uint32_t depth; /* greater than that of any slice around it */
    uint32_t function, labels;
    uint32_t kind; /* as in profile_span */
    uint16_t has_start, has_end;
};

/* All zero is empty. */
struct nesting {
    struct spool slices, edges;
    struct buffer open; /* the slices around the present one, on all tracks */
    uint32_t first_free;
};

void nesting_deinit(struct nesting *nesting);

/* On its track a slice follows those inside it and those before it. False on failure. */
bool nesting_add(struct nesting *nesting, const struct slice *slice);

/* Call it once, after the last slice. False on failure. */
bool nesting_sort(struct nesting *nesting, size_t track_count);

/* For an end it sets only `end_ns` and `track`. False after the last, and on failure. */
bool nesting_next(struct nesting *nesting, struct slice *slice, bool *begins);

/* 0 or an errno value. */
int nesting_error(const struct nesting *nesting);

#endif
