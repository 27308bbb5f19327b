/* Helps with a packed array whose items each own a histogram, and therefore memory outside the
 * array. One thread at a time may use an array. */
#ifndef TOOLS_ANALYSIS_BASE_PACKED_DURATIONS_H
#define TOOLS_ANALYSIS_BASE_PACKED_DURATIONS_H

#include "core/replay/histogram.h"
#include "tools/analysis/base/packed_array.h"

/* Like packed_array_deinit, but it first frees the histogram that lies at `offset` in each item. */
void packed_array_deinit_durations(struct packed_array *array, size_t offset);

/* Adds `more`, which may be NULL, to the histogram `own` inside an item that was read from the
 * array, and puts the item back. Returns false without memory, and the item may then be gone. */
bool packed_array_put_merging(struct packed_array *array, size_t index, void *item,
                              struct histogram *own, const struct histogram *more);

#endif
