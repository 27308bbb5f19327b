/* The set is a treap whose priorities are hashes of the keys. */
#include "runtime/hooks/parked.h"

#include <string.h>

#include "runtime/state/heap.h"

static size_t bytes_for(uint32_t depth)
{
    return sizeof(struct parked_stack) + ((size_t)depth + 1) * sizeof(struct live_frame);
}

size_t parked_bytes(const struct parked_stack *stack)
{
    return bytes_for(stack->depth);
}

struct parked_stack *parked_create(const struct live_frame *frames, uint32_t depth,
                                   struct stack_identity identity)
{
    struct parked_stack *stack = heap_allocate(bytes_for(depth));
    if (!stack)
        return NULL;
    stack->identity = identity;
    stack->depth = depth;
    memcpy(stack->frames, frames, ((size_t)depth + 1) * sizeof *frames);
    return stack;
}

void parked_destroy(struct parked_stack *stack)
{
    if (stack)
        heap_free(stack, bytes_for(stack->depth));
}

static uint64_t priority(const struct parked_stack *stack)
{
    uint64_t mixed = stack->key * 0x9e3779b97f4a7c15u;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93u;
}

static void insert(struct parked_stack **set, struct parked_stack *stack)
{
    while (*set && priority(*set) > priority(stack))
        set = stack->key < (*set)->key ? &(*set)->below : &(*set)->above;
    struct parked_stack **below = &stack->below;
    struct parked_stack **above = &stack->above;
    for (struct parked_stack *rest = *set; rest;) {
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

void parked_insert(struct parked_set *set, struct parked_stack *stack)
{
    insert(&set->root, stack);
    stack->older = set->youngest;
    stack->younger = NULL;
    if (stack->older)
        stack->older->younger = stack;
    set->youngest = stack;
    set->bytes += parked_bytes(stack);
}

static struct parked_stack *take_out(struct parked_stack **set, uint64_t key)
{
    while (*set && (*set)->key != key)
        set = key < (*set)->key ? &(*set)->below : &(*set)->above;
    struct parked_stack *found = *set;
    if (!found)
        return NULL;
    struct parked_stack *below = found->below;
    struct parked_stack *above = found->above;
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

struct parked_stack *parked_remove(struct parked_set *set, uint64_t key)
{
    struct parked_stack *stack = take_out(&set->root, key);
    if (!stack)
        return NULL;
    if (stack->older)
        stack->older->younger = stack->younger;
    *(stack->younger ? &stack->younger->older : &set->youngest) = stack->older;
    set->bytes -= parked_bytes(stack);
    return stack;
}

static struct parked_stack *neighbour(struct parked_stack *set, uint64_t key, bool is_below)
{
    struct parked_stack *best = NULL;
    for (; set; set = set->key < key ? set->above : set->below)
        if ((set->key < key) == is_below)
            best = set;
    return best;
}

struct parked_stack *parked_from(const struct parked_set *set, uint64_t key)
{
    return neighbour(set->root, key, false);
}

struct parked_stack *parked_before(const struct parked_set *set, uint64_t key)
{
    return neighbour(set->root, key, true);
}
