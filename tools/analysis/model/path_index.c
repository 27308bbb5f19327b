#include "tools/analysis/model/path_index.h"

#include <stdlib.h>

#include "tools/analysis/model/profile.h"

/* A slot of the hash table holds a path's number, and above it a few bits of the path's hash. Those
 * bits spare most comparisons of keys. */
enum { PATH_BITS = 25, PATH_MASK = (1 << PATH_BITS) - 1, FIRST_SLOT_ORDER = 6, BATCH = 64 };

_Static_assert((int)PROFILE_MAX_PATHS < (int)PATH_MASK, "a slot holds any path");

void path_index_init(struct path_index *index)
{
    *index = (struct path_index){.count = 1, .max_paths = PROFILE_MAX_PATHS};
}

void path_index_deinit(struct path_index *index)
{
    for (uint32_t page = 0; page < index->pages.bytes / sizeof(void *); page++)
        free(*path_index_page(index, page * PATH_INDEX_PAGE_KEYS));
    buffer_deinit(&index->pages);
    path_index_drop_slots(index);
}

void path_index_drop_slots(struct path_index *index)
{
    free(index->slots);
    index->slots = NULL;
}

struct path_key path_index_take(struct path_index *index, uint32_t path)
{
    struct path_key key = path_index_key(index, path);
    if ((path + 1) % PATH_INDEX_PAGE_KEYS == 0) {
        free(*path_index_page(index, path));
        *path_index_page(index, path) = NULL;
    }
    return key;
}

static bool has_key(const struct path_index *index, uint32_t path, struct path_key key)
{
    struct path_key own = path_index_key(index, path);
    return own.parent == key.parent && own.frame == key.frame;
}

/* The hash is mixed twice, because one multiplication would put the children of successive paths
 * into clusters. */
static uint64_t hash_of(struct path_key key)
{
    uint64_t hash = ((uint64_t)key.frame << 32 | key.parent) * 0x9e3779b97f4a7c15u;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
}

static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)hash & ~(uint32_t)PATH_MASK;
}

static uint32_t *first_slot(const struct path_index *index, uint64_t hash)
{
    return &index->slots[hash >> (64 - index->slot_order)];
}

static uint32_t *next_slot(const struct path_index *index, uint32_t *slot)
{
    return slot + 1 == index->slots + ((size_t)1 << index->slot_order) ? index->slots : slot + 1;
}

/* Adds the next path to those that wait for a slot. Once they make a whole batch, all of them get
 * their slots. */
static void add_to_batch(struct path_index *index, uint32_t path)
{
    __builtin_prefetch(first_slot(index, hash_of(path_index_key(index, path))));
    if (path - index->first_waiting < BATCH - 1)
        return;
    for (uint32_t i = 0; i < BATCH; i++) {
        uint64_t hash = hash_of(path_index_key(index, index->first_waiting));
        uint32_t *slot = first_slot(index, hash);
        while (*slot)
            slot = next_slot(index, slot);
        *slot = tag_of(hash) | index->first_waiting++;
    }
}

static bool is_crowded(const struct path_index *index)
{
    return index->count >= ((size_t)1 << index->slot_order) / 4 * 3;
}

static bool make_slots(struct path_index *index)
{
    path_index_drop_slots(index);
    for (index->slot_order = FIRST_SLOT_ORDER; is_crowded(index);)
        index->slot_order++;
    index->slots = calloc((size_t)1 << index->slot_order, sizeof *index->slots);
    index->first_waiting = 1;
    for (uint32_t path = 1; index->slots && path < index->count; path++)
        add_to_batch(index, path);
    return index->slots != NULL;
}

/* A path comes after its parent, so if the parent is still waiting for a slot, its children are
 * waiting too. */
uint32_t path_index_find(const struct path_index *index, uint32_t parent, uint32_t frame)
{
    if (!index->slots)
        return PATH_EMPTY;
    struct path_key key = {parent, frame};
    uint64_t hash = hash_of(key);
    for (uint32_t path = index->count - 1; path > parent && path >= index->first_waiting; path--)
        if (has_key(index, path, key))
            return path;
    if (parent >= index->first_waiting)
        return PATH_EMPTY;
    for (uint32_t *slot = first_slot(index, hash); *slot; slot = next_slot(index, slot))
        if (tag_of(*slot) == tag_of(hash) && has_key(index, *slot & PATH_MASK, key))
            return *slot & PATH_MASK;
    return PATH_EMPTY;
}

static bool append_key(struct path_index *index, struct path_key key)
{
    if (index->count / PATH_INDEX_PAGE_KEYS == index->pages.bytes / sizeof(void *)) {
        void **place = buffer_reserve(&index->pages, sizeof *place);
        if (!place || !(*place = malloc(PATH_INDEX_PAGE_KEYS * sizeof key)))
            return false;
        index->pages.bytes += sizeof *place;
    }
    (*path_index_page(index, index->count))[index->count % PATH_INDEX_PAGE_KEYS] = key;
    return true;
}

uint32_t path_index_append(struct path_index *index, uint32_t parent, uint32_t frame)
{
    index->is_full = index->count > index->max_paths;
    return !index->is_full && append_key(index, (struct path_key){parent, frame}) ? index->count++
                                                                                  : PATH_EMPTY;
}

static uint32_t find_or_add(struct path_index *index, uint32_t parent, uint32_t frame)
{
    if ((!index->slots || is_crowded(index)) && !make_slots(index))
        return PATH_EMPTY;
    uint32_t found = path_index_find(index, parent, frame);
    if (found != PATH_EMPTY)
        return found;
    uint32_t added = path_index_append(index, parent, frame);
    if (added != PATH_EMPTY)
        add_to_batch(index, added);
    return added;
}

/* Paths tend to come again in the order in which they were added. Trying the next one first spares
 * a cache miss. */
uint32_t path_index_child(struct path_index *index, uint32_t parent, uint32_t frame)
{
    bool is_next = index->latest + 1 < index->count &&
                   has_key(index, index->latest + 1, (struct path_key){parent, frame});
    index->latest = is_next ? index->latest + 1 : find_or_add(index, parent, frame);
    return index->latest;
}
