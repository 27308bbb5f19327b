// One stack serves fibers in turn. Some finish, and some are dropped while suspended.
//: path main 1
//: path main;schedule 90
//: path finishes 30
//: path finishes;yield 30
//: path finishes;leaf 30
//: path is_dropped 30
//: path is_dropped;yield 30
#include "fiber.h"

static ucontext_t scheduler, fiber;

NOINLINE static void leaf(void)
{
    WORK();
}
NOINLINE static void yield(void)
{
    swapcontext(&fiber, &scheduler);
}
NOINLINE static void schedule(void)
{
    swapcontext(&scheduler, &fiber);
}

static void finishes(void)
{
    char buffer[512];
    yield();
    leaf();
    KEEP(buffer);
}

static void is_dropped(void)
{
    yield();
    abort();
}

int main(void)
{
    void *stack = malloc(STACK_BYTES);
    for (int i = 0; i < 30; i++) {
        fiber_init(&fiber, finishes, stack, STACK_BYTES, &scheduler);
        schedule();
        schedule();
        fiber_init(&fiber, is_dropped, stack, STACK_BYTES, &scheduler);
        schedule();
    }
    return 0;
}
