/* A hash table whose keys are any bytes, and whose items all have one size and stay in the order of
 * their arrival. Its memory depends on the number of items, however large the ids in a file are.
 * One thread at a time may use a table. */
#ifndef TOOLS_ANALYSIS_BASE_KEYED_TABLE_H
#define TOOLS_ANALYSIS_BASE_KEYED_TABLE_H

#include "core/base/buffer.h"

/* A table is empty if all but `item_bytes` is zero. Adding an item may move all the others. */
struct keyed_table {
    size_t item_bytes;
    size_t count;
    struct buffer items, keys, entries;
    uint32_t *slots;
    size_t slot_count;
};

#define KEYED_TABLE_OF(type) ((struct keyed_table){.item_bytes = sizeof(type)})
#define KEY_OF_ID(id) ((struct span){&(uint64_t){id}, sizeof(uint64_t)})

void keyed_table_deinit(struct keyed_table *table);

/* Returns NULL if no item has the key. */
void *keyed_table_find(const struct keyed_table *table, struct span key);

/* Finds an item, or adds one that is all zero. Returns NULL without memory. */
void *keyed_table_put(struct keyed_table *table, struct span key);

static inline void *keyed_table_item(const struct keyed_table *table, size_t index)
{
    return table->items.data + index * table->item_bytes;
}

#endif
