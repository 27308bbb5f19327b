/* The frames of stacks that are not running, and an ordered set of them. The caller has signals
 * blocked, and locks the set. */
#ifndef RUNTIME_STACK_SAVED_SET_H
#define RUNTIME_STACK_SAVED_SET_H

#include "runtime/threads/thread_stack.h"

/* All zero is an empty set. */
struct saved_set {
    struct saved_stack *root, *youngest;
    size_t bytes;
};

/* Its key must be new to the set. */
void saved_set_insert(struct saved_set *set, struct saved_stack *stack);

/* NULL if there is none with this key. */
struct saved_stack *saved_set_remove(struct saved_set *set, uint64_t key);

/* The one with the least key from `key` on, or the greatest key below it. */
struct saved_stack *saved_set_from(const struct saved_set *set, uint64_t key);
struct saved_stack *saved_set_before(const struct saved_set *set, uint64_t key);

#endif
