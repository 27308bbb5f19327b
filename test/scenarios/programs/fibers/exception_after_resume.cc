// A fiber throws as soon as it is resumed, so the first hook after the switch finds dead frames.
//: path main 1
//: path main;schedule 51
//: path runner 1
//: path runner;attempt 51
//: path runner;attempt;wait_and_fail 51
//: path runner;attempt;recover 50
#include "fiber.h"

static ucontext_t scheduler, fiber;

NOINLINE static void recover()
{
    WORK();
}
NOINLINE static void schedule()
{
    swapcontext(&scheduler, &fiber);
}

NOINLINE static void wait_and_fail()
{
    swapcontext(&fiber, &scheduler);
    throw 1;
}

NOINLINE static void attempt()
{
    try {
        wait_and_fail();
    } catch (int) {
        recover();
    }
}

static void runner()
{
    for (;;)
        attempt();
}

int main()
{
    fiber_init(&fiber, runner, malloc(STACK_BYTES), STACK_BYTES, nullptr);
    for (int i = 0; i < 51; i++)
        schedule();
}
