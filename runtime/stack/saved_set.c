/* The set is a treap whose priorities are hashes of the keys. */
#include "runtime/stack/saved_set.h"

static uint64_t priority(const struct saved_stack *stack)
{
    uint64_t mixed = stack->key * 0x9e3779b97f4a7c15u;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93u;
}

static void insert(struct saved_stack **set, struct saved_stack *stack)
{
    while (*set && priority(*set) > priority(stack))
        set = stack->key < (*set)->key ? &(*set)->below : &(*set)->above;
    struct saved_stack **below = &stack->below;
    struct saved_stack **above = &stack->above;
    for (struct saved_stack *rest = *set; rest;) {
        if (rest->key < stack->key) {
            *below = rest;
            below = &rest->above;
            rest = rest->above;
        } else {
            *above = rest;
            above = &rest->below;
            rest = rest->below;
        }
    }
    *below = *above = NULL;
    *set = stack;
}

void saved_set_insert(struct saved_set *set, struct saved_stack *stack)
{
    insert(&set->root, stack);
    stack->older = set->youngest;
    stack->younger = NULL;
    if (stack->older)
        stack->older->younger = stack;
    set->youngest = stack;
    set->bytes += saved_stack_bytes(stack);
}

static struct saved_stack *take_out(struct saved_stack **set, uint64_t key)
{
    while (*set && (*set)->key != key)
        set = key < (*set)->key ? &(*set)->below : &(*set)->above;
    struct saved_stack *found = *set;
    if (!found)
        return NULL;
    struct saved_stack *below = found->below;
    struct saved_stack *above = found->above;
    while (below && above) {
        if (priority(below) > priority(above)) {
            *set = below;
            set = &below->above;
            below = below->above;
        } else {
            *set = above;
            set = &above->below;
            above = above->below;
        }
    }
    *set = below ? below : above;
    return found;
}

struct saved_stack *saved_set_remove(struct saved_set *set, uint64_t key)
{
    struct saved_stack *stack = take_out(&set->root, key);
    if (!stack)
        return NULL;
    if (stack->older)
        stack->older->younger = stack->younger;
    *(stack->younger ? &stack->younger->older : &set->youngest) = stack->older;
    set->bytes -= saved_stack_bytes(stack);
    return stack;
}

static struct saved_stack *neighbour(struct saved_stack *set, uint64_t key, bool is_below)
{
    struct saved_stack *best = NULL;
    for (; set; set = set->key < key ? set->above : set->below)
        if ((set->key < key) == is_below)
            best = set;
    return best;
}

struct saved_stack *saved_set_from(const struct saved_set *set, uint64_t key)
{
    return neighbour(set->root, key, false);
}

struct saved_stack *saved_set_before(const struct saved_set *set, uint64_t key)
{
    return neighbour(set->root, key, true);
}
