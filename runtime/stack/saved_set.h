/* A set of saved stacks, which can be searched by key and listed by age. The caller has signals
 * blocked, and holds the lock that guards the set. */
#ifndef RUNTIME_STACK_SAVED_SET_H
#define RUNTIME_STACK_SAVED_SET_H

#include "runtime/threads/thread_stack.h"

/* All zero is an empty set. */
struct saved_set {
    struct saved_stack *root, *youngest;
    size_t bytes;
};

/* The stack's key must not be in the set yet. */
void saved_set_insert(struct saved_set *set, struct saved_stack *stack);

/* Takes the stack with this key out of the set, and returns it. NULL if there is none. */
struct saved_stack *saved_set_remove(struct saved_set *set, uint64_t key);

/* The stack with the least key from `key` on, and the one with the greatest key below `key`. NULL
 * if there is none. */
struct saved_stack *saved_set_from(const struct saved_set *set, uint64_t key);
struct saved_stack *saved_set_before(const struct saved_set *set, uint64_t key);

#endif
