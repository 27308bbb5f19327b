/* A hash map from nonzero 64-bit keys to 64-bit values, on the runtime's heap. All zero is an empty
 * map. One thread at a time, with signals blocked. */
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

/* Returns 0 for a key that is absent. */
uint64_t map_get(const struct map *map, uint64_t key);

/* Where the key's value is kept. An absent key is added with the value 0. The address is good until
 * the next call. NULL without memory. */
uint64_t *map_at(struct map *map, uint64_t key);

void map_deinit(struct map *map);

#endif
