// Only the stack that runs collects time, whether the other is a fiber's or the thread's own.
//: path main 1
//: path main;schedule 2
//: path main;nap 1
//: path runner 1
//: path runner;yield 1
//: path runner;nap 1
#include "fiber.h"

static ucontext_t scheduler, fiber;
static long long asleep_ns;

NOINLINE static void nap(void)
{
    asleep_ns += sleep_ns(100 * MS);
}
NOINLINE static void yield(void)
{
    swapcontext(&fiber, &scheduler);
}
NOINLINE static void schedule(void)
{
    swapcontext(&scheduler, &fiber);
}

static void runner(void)
{
    yield();
    nap();
}

int main(void)
{
    fiber_init(&fiber, runner, malloc(STACK_BYTES), STACK_BYTES, &scheduler);
    long long start_ns = now_ns();
    schedule();
    nap();
    schedule();
    long long total_ns = now_ns() - start_ns, slack_ns = total_ns / 20;
    EXPECT("range yield inclusive_ns 0 %lld", total_ns - asleep_ns + slack_ns);
    EXPECT("range schedule inclusive_ns 0 %lld", total_ns - asleep_ns + slack_ns);
    EXPECT("range nap inclusive_ns %lld %lld", asleep_ns - slack_ns, total_ns + slack_ns);
    return 0;
}
