/* Grows the arrays of a profile while it is being built. One thread at a time. */
#ifndef TOOLS_ANALYSIS_BASE_GROWTH_H
#define TOOLS_ANALYSIS_BASE_GROWTH_H

#include <stdlib.h>

/* Returns the array, perhaps moved, with room for one item after `count`. Its capacity is always
 * the next power of two, so the caller need not store it. Returns NULL without memory, and the
 * array is then as it was. */
static inline void *with_room_for_one(void *array, size_t count, size_t item_bytes)
{
    return count & (count - 1) ? array : reallocarray(array, count ? count * 2 : 1, item_bytes);
}

#endif
