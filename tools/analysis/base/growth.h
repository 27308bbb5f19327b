/* Grows the arrays of a profile while it is being built. One thread at a time. */
#ifndef TOOLS_ANALYSIS_BASE_GROWTH_H
#define TOOLS_ANALYSIS_BASE_GROWTH_H

#include <stdlib.h>

/* The array, with room for one item after `count`. Its capacity is the next power of two, so it
 * needs no field of its own. NULL without memory, with the array as it was. */
static inline void *with_room_for_one(void *array, size_t count, size_t item_bytes)
{
    return count & (count - 1) ? array : reallocarray(array, count ? count * 2 : 1, item_bytes);
}

#endif
