/* An array of structs that stores only the bytes in use. Counts and times have 64 bits but are
 * nearly all small, so this takes a fraction of a plain array's memory. Items are copied in and
 * out, and one that is not there reads as all zero. One thread at a time. */
#ifndef TOOLS_ANALYSIS_BASE_PACKED_ARRAY_H
#define TOOLS_ANALYSIS_BASE_PACKED_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

enum { PACKED_MAX_ITEM_BYTES = 192 };

struct packed_array {
    size_t item_bytes; /* a multiple of 8, up to the maximum */
    struct packed_block **blocks;
    size_t block_count;
};

#define PACKED_ARRAY_OF(type) ((struct packed_array){.item_bytes = sizeof(type)})

/* Leaves it empty. */
void packed_array_deinit(struct packed_array *array);

/* Returns `item`. */
void *packed_array_get(const struct packed_array *array, size_t index, void *item);

/* Also removes the item. Memory is freed as stretches of the array become empty, so one array can
 * be turned into another without room for both. */
void *packed_array_take(struct packed_array *array, size_t index, void *item);

/* False without memory, with nothing changed. */
bool packed_array_put(struct packed_array *array, size_t index, const void *item);

/* Shows `visit` a copy of each item in which these bytes are not all 0, and perhaps of others. */
void packed_array_visit_using(const struct packed_array *array, size_t offset, size_t bytes,
                              void (*visit)(void *item, void *context), void *context);

#endif
