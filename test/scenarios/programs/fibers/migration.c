// A fiber is resumed by a new thread each time, and by the main thread in between.
//: path main 1
//: path main;schedule 20
//: path carrier 20
//: path carrier;schedule 20
//: path traveller 1
//: path traveller;step 40
//: path traveller;step;yield 40
//: path traveller;step;leaf 39
#include "fiber.h"

#include <pthread.h>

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

NOINLINE static void step(void)
{
    yield();
    leaf();
}

static void traveller(void)
{
    for (;;)
        step();
}

static void *carrier(void *argument)
{
    schedule();
    return argument;
}

int main(void)
{
    fiber_init(&fiber, traveller, malloc(STACK_BYTES), STACK_BYTES, NULL);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, carrier, NULL) == 0);
        pthread_join(thread, NULL);
        schedule();
    }
    return 0;
}
