#include "core/replay/path_tree.h"

#include "core/base/memory.h"

enum { FIRST_CAPACITY = 64, LARGE_TREE = 1 << 17, FIRST_SLOT_ORDER = 8, SLOTS_PER_NODE = 2 };

/* The frame of PATH_EMPTY. No event has this frame, so a hint that is not set never matches. */
enum { NO_FRAME = 1 << 30 };

static bool grow_nodes(struct path_tree *tree)
{
    if (tree->count > UINT32_MAX / sizeof *tree->nodes / 2)
        return false;
    uint32_t capacity = tree->count < LARGE_TREE ? tree->count * 2 : tree->count + tree->count / 4;
    capacity = capacity ? capacity : FIRST_CAPACITY;
    struct path_node *nodes =
        memory_resize(tree->nodes, tree->node_capacity * sizeof *nodes, capacity * sizeof *nodes);
    if (!nodes)
        return false;
    tree->nodes = nodes;
    tree->node_capacity = capacity;
    struct path_details *details = memory_resize(
        tree->details, tree->detail_capacity * sizeof *details, capacity * sizeof *details);
    if (!details)
        return false;
    tree->details = details;
    tree->detail_capacity = capacity;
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
    /* No two nodes are equal, so a slot that is taken can be passed without reading its node. */
    for (uint32_t i = 1; i < tree->count; i++) {
        size_t index = path_tree_first_slot(tree, tree->nodes[i].parent, tree->nodes[i].frame);
        while (slots[index] != PATH_EMPTY)
            index = path_tree_next_slot(tree, index);
        slots[index] = i;
    }
    return true;
}

bool path_tree_init(struct path_tree *tree)
{
    *tree = (struct path_tree){0};
    if (!grow_nodes(tree) || !grow_slots(tree, FIRST_SLOT_ORDER))
        return false;
    tree->nodes[PATH_EMPTY].frame = NO_FRAME;
    tree->count = 1;
    return true;
}

void path_tree_deinit(struct path_tree *tree)
{
    if (tree->nodes)
        memory_resize(tree->nodes, tree->node_capacity * sizeof *tree->nodes, 0);
    if (tree->details)
        memory_resize(tree->details, tree->detail_capacity * sizeof *tree->details, 0);
    if (tree->slots)
        memory_resize(tree->slots, sizeof *tree->slots << tree->slot_order, 0);
    *tree = (struct path_tree){0};
}

static bool make_room(struct path_tree *tree)
{
    return (tree->count < tree->detail_capacity || grow_nodes(tree)) &&
           ((size_t)tree->count * SLOTS_PER_NODE < (size_t)1 << tree->slot_order ||
            grow_slots(tree, tree->slot_order + 1));
}

uint32_t path_tree_child(struct path_tree *tree, uint32_t parent, uint32_t frame)
{
    /* The nodes of a deep stack were added one after another, so trying the next node first spares
     * a cache miss. */
    uint32_t next = parent + 1;
    if (next < tree->count && tree->nodes[next].parent == parent &&
        tree->nodes[next].frame == frame)
        return next;
    uint32_t found = path_tree_find(tree, parent, frame);
    if (found != PATH_EMPTY || !make_room(tree))
        return found;

    const struct path_details *caller = &tree->details[parent];
    bool is_outermost_timed = caller->outermost_timed == PATH_EMPTY && !(frame & 1);
    tree->nodes[tree->count] = (struct path_node){.parent = parent, .frame = frame};
    tree->details[tree->count] = (struct path_details){
        .depth = frame & PATH_LABELS_BIT ? 0 : caller->depth + 1,
        .outermost_timed = is_outermost_timed ? tree->count : caller->outermost_timed,
    };
    *path_tree_slot(tree, parent, frame) = tree->count;
    return tree->count++;
}

/* Nodes go in the reverse order of their arrival. The latest node is the last in its chain of
 * probed slots, so freeing its slot cuts no chain. */
void path_tree_truncate(struct path_tree *tree, uint32_t count)
{
    for (; tree->count > count; tree->count--) {
        const struct path_node *last = &tree->nodes[tree->count - 1];
        *path_tree_slot(tree, last->parent, last->frame) = PATH_EMPTY;
    }
    size_t bytes = count * sizeof *tree->nodes;
    for (struct path_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        node->first_callee = node->first_callee < bytes ? node->first_callee : 0;
        node->next_sibling = node->next_sibling < bytes ? node->next_sibling : 0;
    }
}

bool path_tree_merge(struct path_tree *tree, const struct path_tree *from, uint32_t *moved_to)
{
    enum { AHEAD = 16 };
    moved_to[PATH_EMPTY] = PATH_EMPTY;
    for (uint32_t i = 1; i < from->count; i++) {
        if (i + AHEAD < from->count && moved_to[i + AHEAD] < tree->count)
            __builtin_prefetch(&tree->nodes[moved_to[i + AHEAD]]);
        const struct path_node *node = &from->nodes[i];
        uint32_t target = moved_to[i], parent = moved_to[node->parent];
        if (target >= tree->count || tree->nodes[target].parent != parent ||
            tree->nodes[target].frame != node->frame)
            target = path_tree_child(tree, parent, node->frame);
        if (target == PATH_EMPTY)
            return false;
        moved_to[i] = target;
        tree->nodes[target].calls += node->calls;
        tree->nodes[target].ticks += node->ticks;
        const struct path_details *details = &from->details[i];
        if (!(details->stall_ticks | details->wait_ticks | details->spared_shares |
              details->value_units | details->wait_parts.kernel))
            continue;
        tree->details[target].stall_ticks += details->stall_ticks;
        tree->details[target].wait_ticks += details->wait_ticks;
        tree->details[target].spared_shares += details->spared_shares;
        tree->details[target].value_units += details->value_units;
        wait_parts_add(&tree->details[target].wait_parts, details->wait_parts);
    }
    return true;
}
