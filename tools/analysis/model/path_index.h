/* Numbers call paths in the manner of core/replay/path_tree.h, in a quarter of the memory and
 * without any figures. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MODEL_PATH_INDEX_H
#define TOOLS_ANALYSIS_MODEL_PATH_INDEX_H

#include "core/base/buffer.h"
#include "core/replay/path_tree.h"

/* That of PATH_EMPTY is all zero. */
struct path_key {
    uint32_t parent, frame;
};

enum { PATH_INDEX_PAGE_KEYS = 4096 };

struct path_index {
    struct buffer pages; /* pointers to keys */
    uint32_t count;      /* PATH_EMPTY is the first */
    uint32_t latest;     /* that path_index_child gave */
    uint32_t max_paths;
    bool is_full; /* a path was refused for that limit */
    uint32_t *slots;
    unsigned slot_order;
    /* Paths get their slots by the batch, so that the cache misses overlap. Those from this one on
     * have none yet. */
    uint32_t first_waiting;
};

/* It takes up to PROFILE_MAX_PATHS, unless `max_paths` is lowered. */
void path_index_init(struct path_index *index);
void path_index_deinit(struct path_index *index);

/* Frees what only searches need. The next path_index_child builds it again. */
void path_index_drop_slots(struct path_index *index);

/* PATH_EMPTY if there is none, or if the index rests. */
uint32_t path_index_find(const struct path_index *index, uint32_t parent, uint32_t frame);

/* Finds or adds a path. PATH_EMPTY without memory, or when it is full. */
uint32_t path_index_child(struct path_index *index, uint32_t parent, uint32_t frame);

/* Gives the keys from path 1 on, each once, and frees them as it goes. */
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

/* False for PATH_EMPTY and for a node of labels. */
static inline bool path_key_is_call(struct path_key key)
{
    return key.frame && !path_frame_labels(key.frame);
}

#endif
