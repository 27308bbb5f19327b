// Starts ucontext fibers.
#ifndef SCENARIOS_FIBER_H
#define SCENARIOS_FIBER_H

#include "../program.h"

#include <ucontext.h>

enum { STACK_BYTES = 1 << 16 };

// `next` runs if `entry` returns.
SHARED void fiber_init(ucontext_t *fiber, void (*entry)(void), void *stack, size_t bytes,
                       ucontext_t *next)
{
    CHECK(getcontext(fiber) == 0);
    fiber->uc_stack.ss_sp = stack;
    fiber->uc_stack.ss_size = bytes;
    fiber->uc_link = next;
    makecontext(fiber, entry, 0);
}

#endif
