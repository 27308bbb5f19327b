/* The frames of stacks that are not running, and an ordered set of them. The caller has signals
 * blocked, and locks the set. */
#ifndef RUNTIME_HOOKS_PARKED_H
#define RUNTIME_HOOKS_PARKED_H

#include "runtime/state/threads.h"

struct parked_stack {
    struct parked_stack *below, *above;
    struct parked_stack *older, *younger;
    uint64_t key;
    struct stack_identity identity;
    uint32_t depth;
    struct live_frame frames[]; /* with the sentinel */
};

/* All zero is an empty set. */
struct parked_set {
    struct parked_stack *root, *youngest;
    size_t bytes;
};

size_t parked_bytes(const struct parked_stack *stack);

/* NULL without memory. */
struct parked_stack *parked_create(const struct live_frame *frames, uint32_t depth,
                                   struct stack_identity identity);
void parked_destroy(struct parked_stack *stack);

/* Its key must be new to the set. */
void parked_insert(struct parked_set *set, struct parked_stack *stack);

/* NULL if there is none with this key. */
struct parked_stack *parked_remove(struct parked_set *set, uint64_t key);

/* The one with the least key from `key` on, or the greatest key below it. */
struct parked_stack *parked_from(const struct parked_set *set, uint64_t key);
struct parked_stack *parked_before(const struct parked_set *set, uint64_t key);

#endif
