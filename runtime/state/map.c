#include "runtime/state/map.h"

#include "runtime/state/heap.h"

static struct map_entry *probe(const struct map *map, uint64_t key)
{
    for (size_t index = (size_t)(key * 0x9e3779b97f4a7c15u >> 32);; index++) {
        struct map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (entry->key == key || entry->key == 0)
            return entry;
    }
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? probe(map, key)->value : 0;
}

uint64_t *map_at(struct map *map, uint64_t key)
{
    if (map->count * 2 >= map->capacity) {
        struct map grown = {NULL, map->capacity ? map->capacity * 2 : 64, map->count};
        grown.entries = heap_allocate(grown.capacity * sizeof *grown.entries);
        if (!grown.entries)
            return NULL;
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].key)
                *probe(&grown, map->entries[i].key) = map->entries[i];
        map_deinit(map);
        *map = grown;
    }
    struct map_entry *entry = probe(map, key);
    map->count += entry->key == 0;
    entry->key = key;
    return &entry->value;
}

void map_deinit(struct map *map)
{
    heap_free(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct map){0};
}
