/* The frames of stacks that are not running, and an ordered set of them. The caller has signals
 * blocked, and locks the set. */
#ifndef RUNTIME_HOOKS_PARKED_H
#define RUNTIME_HOOKS_PARKED_H

#include "runtime/state/threads.h"

struct parked_stack {
    struct parked_stack *below, *above;
    uint64_t key;
    struct stack_identity identity;
    uint32_t depth;
    struct live_frame frames[]; /* with the sentinel */
};

/* NULL without memory. */
struct parked_stack *parked_create(const struct live_frame *frames, uint32_t depth,
                                   struct stack_identity identity);
void parked_destroy(struct parked_stack *stack);

/* Its key must be new to the set. */
void parked_insert(struct parked_stack **set, struct parked_stack *stack);

/* NULL if there is none with this key. */
struct parked_stack *parked_remove(struct parked_stack **set, uint64_t key);

/* The one with the least key from `key` on, or the greatest key below it. */
struct parked_stack *parked_from(struct parked_stack *set, uint64_t key);
struct parked_stack *parked_before(struct parked_stack *set, uint64_t key);

#endif
