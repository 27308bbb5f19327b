/* A hash map from nonzero words to words. One thread at a time. All zero is an empty map. */
#ifndef RUNTIME_STATE_MAP_H
#define RUNTIME_STATE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_entry {
        uint64_t key, value;
    } * entries;
    size_t capacity, count;
};

/* 0 for a key that is absent. */
uint64_t map_get(const struct map *map, uint64_t key);

/* The key's value, added as 0 if absent. It moves when the map next grows. NULL without memory. */
uint64_t *map_at(struct map *map, uint64_t key);

void map_deinit(struct map *map);

#endif
