/* Call paths as a tree, with what replay counts on each. A parent always comes before its children,
 * so walks are loops. It makes no OS calls. One thread at a time. */
#ifndef CORE_PATH_TREE_H
#define CORE_PATH_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The node of the empty stack. It is nobody's child, so it also stands for "none". */
enum { PATH_EMPTY = 0 };

struct path_node {
    uint32_t parent;
    uint32_t frame; /* as in the format: twice the function id, plus 1 if untimed */
    uint64_t calls;
    uint64_t ticks; /* while it was on top, pauses and waits included */
    uint32_t depth;
    bool has_timed_frame;  /* it or an ancestor; otherwise its ticks belong to nobody */
    bool has_timed_caller; /* an ancestor */
};

/* Kept apart from the nodes because they seldom change. */
struct path_delays {
    uint64_t pause_ticks, wait_ticks;
};

struct path_tree {
    struct path_node *nodes;
    struct path_delays *delays;
    uint32_t count, node_capacity, delay_capacity;
    uint32_t *slots; /* nodes by parent and frame, with linear probing */
    unsigned slot_order;
};

/* False without memory. The tree may be given to path_tree_deinit either way. */
bool path_tree_init(struct path_tree *tree);
void path_tree_deinit(struct path_tree *tree);

/* Finds or adds a node, which may move the arrays. PATH_EMPTY without memory. */
uint32_t path_tree_child(struct path_tree *tree, uint32_t parent, uint32_t frame);

/* Adds all of `from`, and stores where each of its nodes went. False without memory. */
bool path_tree_merge(struct path_tree *tree, const struct path_tree *from, uint32_t *moved_to);

static inline bool path_node_is_timed(const struct path_node *node)
{
    return !(node->frame & 1);
}

/* The slot that holds a node, or the free one where it belongs. */
static inline uint32_t *path_tree_slot(const struct path_tree *tree, uint32_t parent,
                                       uint32_t frame)
{
    uint64_t key = (uint64_t)frame << 32 | parent;
    size_t index = (size_t)(key * 0x9e3779b97f4a7c15u >> (64 - tree->slot_order));
    for (;; index = (index + 1) & (((size_t)1 << tree->slot_order) - 1)) {
        uint32_t found = tree->slots[index];
        const struct path_node *node = &tree->nodes[found];
        if (__builtin_expect(node->parent == parent && node->frame == frame, 1) ||
            found == PATH_EMPTY)
            return &tree->slots[index];
    }
}

#endif
