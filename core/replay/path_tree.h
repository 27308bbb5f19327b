/* The call paths as a tree, with what replay counts on each. This form is built for speed, and is
 * the one that replay works on. A parent always comes before its children in the arrays, so a loop
 * visits the tree in order. It makes no OS calls, and one thread at a time may use a tree. */
#ifndef CORE_REPLAY_PATH_TREE_H
#define CORE_REPLAY_PATH_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/format/times.h"

/* The node of the empty stack. It is nobody's child, so it also stands for "none". */
enum { PATH_EMPTY = 0 };

struct path_node {
    uint32_t parent;
    uint32_t frame; /* as in the format: twice the function id, plus 1 if untimed */
    uint64_t calls;
    uint64_t ticks; /* while it was on top, stalls and waits included */
    /* Hints that spare replay a search: the node that was entered right after this one's latest
     * entry, and right after its latest exit. Each is an offset in bytes, and may be 0. */
    uint32_t first_callee, next_sibling;
};

/* The members of a node that replay seldom needs. They are kept apart so that more nodes fit in the
 * cache. */
struct path_details {
    uint64_t stall_ticks, wait_ticks;
    struct wait_parts wait_parts;
    uint64_t spared_shares; /* what fusing has spared of the cost of untimed calls */
    uint64_t value_units;   /* what value events cost while it was on top */
    uint32_t depth;
    /* The outermost timed frame of the path, or PATH_EMPTY. The ticks of a path without a timed
     * frame belong to no function. */
    uint32_t outermost_timed;
};

struct path_tree {
    struct path_node *nodes;
    struct path_details *details;
    uint32_t count, node_capacity, detail_capacity;
    uint32_t *slots; /* nodes by parent and frame, with linear probing */
    unsigned slot_order;
};

/* Returns false without memory. Call path_tree_deinit either way. */
bool path_tree_init(struct path_tree *tree);
void path_tree_deinit(struct path_tree *tree);

static inline size_t path_tree_first_slot(const struct path_tree *tree, uint32_t parent,
                                          uint32_t frame)
{
    uint64_t key = (uint64_t)frame << 32 | parent;
    return (size_t)(key * 0x9e3779b97f4a7c15u >> (64 - tree->slot_order));
}

static inline size_t path_tree_next_slot(const struct path_tree *tree, size_t index)
{
    return (index + 1) & (((size_t)1 << tree->slot_order) - 1);
}

/* The slot that holds a node, or the free one where it belongs. */
static inline uint32_t *path_tree_slot(const struct path_tree *tree, uint32_t parent,
                                       uint32_t frame)
{
    for (size_t index = path_tree_first_slot(tree, parent, frame);;
         index = path_tree_next_slot(tree, index)) {
        uint32_t found = tree->slots[index];
        const struct path_node *node = &tree->nodes[found];
        if ((node->parent == parent && node->frame == frame) || found == PATH_EMPTY)
            return &tree->slots[index];
    }
}

/* Returns PATH_EMPTY if the parent has no such child. */
static inline uint32_t path_tree_find(const struct path_tree *tree, uint32_t parent, uint32_t frame)
{
    return *path_tree_slot(tree, parent, frame);
}

/* Finds or adds a node, which may move the arrays. Returns PATH_EMPTY without memory. */
uint32_t path_tree_child(struct path_tree *tree, uint32_t parent, uint32_t frame);

/* Drops the nodes from `count` on. */
void path_tree_truncate(struct path_tree *tree, uint32_t count);

/* Adds all nodes of `from`, and stores in `moved_to` which node of `tree` each became. What that
 * holds beforehand is taken as a guess, which spares a search if it is right. Returns false without
 * memory. */
bool path_tree_merge(struct path_tree *tree, const struct path_tree *from, uint32_t *moved_to);

/* Paths that ran under labels hang from a child of PATH_EMPTY that stands for those labels. Such a
 * node is untimed and has a depth of 0, so like PATH_EMPTY it is an empty stack. */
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
