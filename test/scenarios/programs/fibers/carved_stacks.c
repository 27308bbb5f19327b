// The fibers' stacks are arrays in main's frame, and so lie inside the thread's own stack.
//: path main 1
//: path main;schedule 200
//: path producer 1
//: path producer;yield 100
//: path consumer 1
//: path consumer;yield 100
//: path main;after 1
#include "fiber.h"

static ucontext_t scheduler, fibers[2];

NOINLINE static void yield(int me)
{
    swapcontext(&fibers[me], &scheduler);
}
NOINLINE static void schedule(int next)
{
    swapcontext(&scheduler, &fibers[next]);
}
NOINLINE static void after(void)
{
    WORK();
}
static void producer(void)
{
    for (;;)
        yield(0);
}
static void consumer(void)
{
    for (;;)
        yield(1);
}

int main(void)
{
    _Alignas(16) char stacks[2][STACK_BYTES];
    fiber_init(&fibers[0], producer, stacks[0], STACK_BYTES, NULL);
    fiber_init(&fibers[1], consumer, stacks[1], STACK_BYTES, NULL);
    for (int i = 0; i < 200; i++)
        schedule(i % 2);
    after();
    return 0;
}
