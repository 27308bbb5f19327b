/* Gives each call path a number, as core/replay/path_tree.h does, but holds no figures and takes a
 * quarter of the memory. Path sums and path tables both keep their figures by these numbers. One
 * thread at a time may use an index. */
#ifndef TOOLS_ANALYSIS_MODEL_PATH_INDEX_H
#define TOOLS_ANALYSIS_MODEL_PATH_INDEX_H

#include "core/base/buffer.h"
#include "core/replay/path_tree.h"

/* A path is its caller's path and one more frame. The key of PATH_EMPTY is all zero. */
struct path_key {
    uint32_t parent, frame;
};

enum { PATH_INDEX_PAGE_KEYS = 4096 };

struct path_index {
    struct buffer pages; /* pointers to keys */
    uint32_t count;      /* PATH_EMPTY is the first */
    uint32_t latest;     /* the path that path_index_child last gave */
    uint32_t max_paths;
    bool is_full; /* a path was refused for that limit */
    uint32_t *slots;
    unsigned slot_order;
    /* New paths enter the hash table in batches, so that their cache misses overlap. The paths from
     * this one on are still waiting for that. */
    uint32_t first_waiting;
};

/* The index takes up to PROFILE_MAX_PATHS paths, unless the caller lowers `max_paths`. */
void path_index_init(struct path_index *index);
void path_index_deinit(struct path_index *index);

/* Frees the hash table, which only searches need. The next path_index_child builds it again. */
void path_index_drop_slots(struct path_index *index);

/* Returns PATH_EMPTY if there is no such path, or if the hash table has been dropped. */
uint32_t path_index_find(const struct path_index *index, uint32_t parent, uint32_t frame);

/* Finds or adds a path. Returns PATH_EMPTY without memory, or if the index is full. */
uint32_t path_index_child(struct path_index *index, uint32_t parent, uint32_t frame);

/* Like path_index_child, but much quicker, for a path that is known to be new. The index must not
 * have a hash table. */
uint32_t path_index_append(struct path_index *index, uint32_t parent, uint32_t frame);

/* Returns a path's key, and frees the keys that have been taken. Take each path once, in order from
 * path 1. */
struct path_key path_index_take(struct path_index *index, uint32_t path);

static inline struct path_key **path_index_page(const struct path_index *index, uint32_t path)
{
    return (struct path_key **)(void *)index->pages.data + path / PATH_INDEX_PAGE_KEYS;
}

static inline struct path_key path_index_key(const struct path_index *index, uint32_t path)
{
    return path == PATH_EMPTY ? (struct path_key){0}
                              : (*path_index_page(index, path))[path % PATH_INDEX_PAGE_KEYS];
}

/* Returns false for PATH_EMPTY and for a path that stands for a set of labels. */
static inline bool path_key_is_call(struct path_key key)
{
    return key.frame && !path_frame_labels(key.frame);
}

#endif
