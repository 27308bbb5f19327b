/* Call paths as a tree, with what replay counts on each. A parent always comes before its children,
 * so walks are loops. It makes no OS calls. One thread at a time. */
#ifndef CORE_REPLAY_PATH_TREE_H
#define CORE_REPLAY_PATH_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The node of the empty stack. It is nobody's child, so it also stands for "none". */
enum { PATH_EMPTY = 0 };

struct path_node {
    uint32_t parent;
    uint32_t frame; /* as in the format: twice the function id, plus 1 if untimed */
    uint64_t calls;
    uint64_t ticks; /* while it was on top, stalls and waits included */
    /* What was called right after its latest entry and its latest exit, or PATH_EMPTY. */
    uint32_t first_callee, next_sibling;
};

/* What replay seldom needs, kept apart so that more nodes fit in the cache. */
struct path_details {
    uint64_t stall_ticks, wait_ticks;
    uint32_t depth;
    uint32_t outermost_timed; /* it or an ancestor; if none is timed, its ticks belong to nobody */
};

struct path_tree {
    struct path_node *nodes;
    struct path_details *details;
    uint32_t count, node_capacity, detail_capacity;
    uint32_t *slots; /* nodes by parent and frame, with linear probing */
    unsigned slot_order;
};

/* False without memory. The tree may be given to path_tree_deinit either way. */
bool path_tree_init(struct path_tree *tree);
void path_tree_deinit(struct path_tree *tree);

/* PATH_EMPTY if there is none. */
uint32_t path_tree_find(const struct path_tree *tree, uint32_t parent, uint32_t frame);

/* Finds or adds a node, which may move the arrays. PATH_EMPTY without memory. */
uint32_t path_tree_child(struct path_tree *tree, uint32_t parent, uint32_t frame);

/* Drops the nodes from `count` on. */
void path_tree_truncate(struct path_tree *tree, uint32_t count);

/* Adds all of `from`, and stores where each of its nodes went. False without memory. */
bool path_tree_merge(struct path_tree *tree, const struct path_tree *from, uint32_t *moved_to);

/* Paths under labels hang from a child of PATH_EMPTY that stands for those labels. It is untimed
 * and has a depth of 0, so it too is an empty stack. */
enum { PATH_LABELS_BIT = 1 << 29 };

static inline uint32_t path_frame_of_labels(uint32_t labels)
{
    return PATH_LABELS_BIT | labels << 1 | 1;
}

/* The id of the labels that a frame stands for, or 0 for any other frame. */
static inline uint32_t path_frame_labels(uint32_t frame)
{
    return frame & PATH_LABELS_BIT ? (frame & ~(uint32_t)PATH_LABELS_BIT) / 2 : 0;
}

static inline uint32_t path_node_labels(const struct path_node *node)
{
    return path_frame_labels(node->frame);
}

static inline bool path_node_is_timed(const struct path_node *node)
{
    return !(node->frame & 1);
}

#endif
