#include "core/path_tree.h"

#include "core/memory.h"

enum { FIRST_CAPACITY = 64, FIRST_SLOT_ORDER = 9, LARGE_SLOT_ORDER = 19 };

static bool grow_nodes(struct path_tree *tree)
{
    if (tree->count > UINT32_MAX / 2)
        return false;
    uint32_t capacity = tree->count ? tree->count * 2 : FIRST_CAPACITY;
    struct path_node *nodes =
        memory_resize(tree->nodes, tree->node_capacity * sizeof *nodes, capacity * sizeof *nodes);
    if (!nodes)
        return false;
    tree->nodes = nodes;
    tree->node_capacity = capacity;
    struct path_delays *delays = memory_resize(tree->delays, tree->delay_capacity * sizeof *delays,
                                               capacity * sizeof *delays);
    if (!delays)
        return false;
    tree->delays = delays;
    tree->delay_capacity = capacity;
    return true;
}

static bool grow_slots(struct path_tree *tree, unsigned order)
{
    uint32_t *slots = memory_resize(NULL, 0, sizeof *slots << order);
    if (!slots)
        return false;
    if (tree->slots)
        memory_resize(tree->slots, sizeof *slots << tree->slot_order, 0);
    tree->slots = slots;
    tree->slot_order = order;
    for (uint32_t i = 1; i < tree->count; i++)
        *path_tree_slot(tree, tree->nodes[i].parent, tree->nodes[i].frame) = i;
    return true;
}

bool path_tree_init(struct path_tree *tree)
{
    *tree = (struct path_tree){0};
    if (!grow_nodes(tree) || !grow_slots(tree, FIRST_SLOT_ORDER))
        return false;
    tree->count = 1;
    return true;
}

void path_tree_deinit(struct path_tree *tree)
{
    if (tree->nodes)
        memory_resize(tree->nodes, tree->node_capacity * sizeof *tree->nodes, 0);
    if (tree->delays)
        memory_resize(tree->delays, tree->delay_capacity * sizeof *tree->delays, 0);
    if (tree->slots)
        memory_resize(tree->slots, sizeof *tree->slots << tree->slot_order, 0);
    *tree = (struct path_tree){0};
}

/* A collision costs a mispredicted branch per call, so a small table stays sparse. */
static bool make_room(struct path_tree *tree)
{
    size_t spread = tree->slot_order < LARGE_SLOT_ORDER ? 8 : 2;
    return (tree->count < tree->delay_capacity || grow_nodes(tree)) &&
           (tree->count * spread < (size_t)1 << tree->slot_order ||
            grow_slots(tree, tree->slot_order + 1));
}

uint32_t path_tree_child(struct path_tree *tree, uint32_t parent, uint32_t frame)
{
    /* The frames of a deep stack were added in a row, and are found again without a cache miss. */
    uint32_t next = parent + 1;
    if (next < tree->count && tree->nodes[next].parent == parent &&
        tree->nodes[next].frame == frame)
        return next;
    uint32_t found = *path_tree_slot(tree, parent, frame);
    if (found != PATH_EMPTY || !make_room(tree))
        return found;

    const struct path_node *caller = &tree->nodes[parent];
    tree->nodes[tree->count] = (struct path_node){
        .parent = parent,
        .frame = frame,
        .depth = caller->depth + 1,
        .has_timed_frame = caller->has_timed_frame || !(frame & 1),
        .has_timed_caller = caller->has_timed_frame,
    };
    *path_tree_slot(tree, parent, frame) = tree->count;
    return tree->count++;
}

bool path_tree_merge(struct path_tree *tree, const struct path_tree *from, uint32_t *moved_to)
{
    moved_to[PATH_EMPTY] = PATH_EMPTY;
    for (uint32_t i = 1; i < from->count; i++) {
        const struct path_node *node = &from->nodes[i];
        uint32_t target = path_tree_child(tree, moved_to[node->parent], node->frame);
        if (target == PATH_EMPTY)
            return false;
        moved_to[i] = target;
        tree->nodes[target].calls += node->calls;
        tree->nodes[target].ticks += node->ticks;
        tree->delays[target].pause_ticks += from->delays[i].pause_ticks;
        tree->delays[target].wait_ticks += from->delays[i].wait_ticks;
    }
    return true;
}
