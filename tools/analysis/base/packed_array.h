/* An array of structs that leaves out high bytes that are zero. Counts and times have 64 bits but
 * are nearly all small, so this takes a fraction of a plain array's memory. Items are copied in and
 * out, and one that was never put reads as all zero. One thread at a time may use an array. */
#ifndef TOOLS_ANALYSIS_BASE_PACKED_ARRAY_H
#define TOOLS_ANALYSIS_BASE_PACKED_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PACKED_MAX_ITEM_BYTES = 256 };

/* Says which bytes are stored of some items. These are cut into units of 4 bytes. */
struct packed_layout {
    uint64_t units;     /* a bit for each that is not 0 in all items */
    uint64_t widths[2]; /* two bits for each: how many of its low bytes are stored, less 1 */
};

struct packed_array {
    size_t item_bytes; /* a multiple of 8, up to the maximum */
    /* So many items at the start are stored whole, which makes them several times as quick to
     * reach. Set it before the first item is put. */
    size_t plain_items;
    struct packed_block **blocks;
    size_t block_count;
    struct packed_layout latest_layout;
};

/* A type that is too large does not compile. */
#define PACKED_ARRAY_OF(type)                                                                      \
    ((struct packed_array){                                                                        \
        .item_bytes =                                                                              \
            sizeof(char[sizeof(type) <= PACKED_MAX_ITEM_BYTES ? (int)sizeof(type) : -1])})

/* The array is empty afterwards, and may be used again. */
void packed_array_deinit(struct packed_array *array);

/* Copies an item to `item`, and returns that pointer. */
void *packed_array_get(const struct packed_array *array, size_t index, void *item);

/* Like packed_array_get, but it also removes the item. Memory is freed as stretches of the array
 * become empty, so one array can be turned into another without room for both. */
void *packed_array_take(struct packed_array *array, size_t index, void *item);

/* Returns false without memory, and nothing has then changed. */
bool packed_array_put(struct packed_array *array, size_t index, const void *item);

/* Calls `visit` with a copy of each item whose `bytes` bytes at `offset` are not all 0. It may be
 * called for other items too. */
void packed_array_visit_using(const struct packed_array *array, size_t offset, size_t bytes,
                              void (*visit)(void *item, void *context), void *context);

#endif
