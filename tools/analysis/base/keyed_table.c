#include "tools/analysis/base/keyed_table.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 16 };

/* Says where an item's key is in `keys`. A slot of the hash table holds the item's index plus 1. */
struct entry {
    size_t offset, bytes;
};

void keyed_table_deinit(struct keyed_table *table)
{
    buffer_deinit(&table->items);
    buffer_deinit(&table->keys);
    buffer_deinit(&table->entries);
    free(table->slots);
    *table = (struct keyed_table){.item_bytes = table->item_bytes};
}

static struct span key_at(const struct keyed_table *table, size_t index)
{
    const struct entry *entry = (const struct entry *)(const void *)table->entries.data + index;
    return (struct span){table->keys.data + entry->offset, entry->bytes};
}

static uint32_t *slot_of(const struct keyed_table *table, struct span key)
{
    size_t mask = table->slot_count - 1;
    size_t index = (size_t)XXH3_64bits(key.data, key.bytes) & mask;
    while (table->slots[index] && !span_equal(key_at(table, table->slots[index] - 1), key))
        index = (index + 1) & mask;
    return &table->slots[index];
}

void *keyed_table_find(const struct keyed_table *table, struct span key)
{
    uint32_t found = table->count ? *slot_of(table, key) : 0;
    return found ? keyed_table_item(table, found - 1) : NULL;
}

static bool grow_slots(struct keyed_table *table)
{
    size_t slot_count = table->slot_count ? table->slot_count * 2 : FIRST_SLOT_COUNT;
    uint32_t *slots = slot_count <= UINT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (size_t i = 0; i < table->count; i++)
        *slot_of(table, key_at(table, i)) = (uint32_t)i + 1;
    return true;
}

void *keyed_table_put(struct keyed_table *table, struct span key)
{
    void *item = keyed_table_find(table, key);
    if (item)
        return item;
    if (table->count * 2 >= table->slot_count && !grow_slots(table))
        return NULL;
    struct entry entry = {table->keys.bytes, key.bytes};
    buffer_put(&table->keys, key.data, key.bytes);
    buffer_put(&table->entries, &entry, sizeof entry);
    item = buffer_reserve(&table->items, table->item_bytes);
    if (!item || table->keys.failed || table->entries.failed)
        return NULL;
    table->items.bytes += table->item_bytes;
    *slot_of(table, key) = (uint32_t)++table->count;
    return memset(item, 0, table->item_bytes);
}
