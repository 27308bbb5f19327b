/* For a packed array whose items each own a histogram. One thread at a time. */
#ifndef TOOLS_ANALYSIS_BASE_PACKED_DURATIONS_H
#define TOOLS_ANALYSIS_BASE_PACKED_DURATIONS_H

#include "core/replay/histogram.h"
#include "tools/analysis/base/packed_array.h"

/* Also frees the histogram that lies at `offset` in each item. */
void packed_array_deinit_durations(struct packed_array *array, size_t offset);

/* Puts back an item that was read from the array, after adding `more`, which may be NULL, to its
 * histogram `own`. False without memory, and the item may then be gone. */
bool packed_array_put_merging(struct packed_array *array, size_t index, void *item,
                              struct histogram *own, const struct histogram *more);

#endif
