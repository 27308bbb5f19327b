// Fibers share one stack by copying, so only trace_fiber_switch can tell them apart.
//: path main 1
//: path main;schedule 200
//: path runner 2
//: path runner;produce 100
//: path runner;produce;yield 100
//: path runner;produce;produced 99
//: path runner;consume 100
//: path runner;consume;yield 100
//: path runner;consume;consumed 99
#include "fiber.h"

#include <string.h>
#include <trace/trace.h>

static struct fiber {
    ucontext_t context;
    char saved[STACK_BYTES];
} fibers[2], *running;

static _Alignas(16) char stack[STACK_BYTES];
static ucontext_t scheduler;

NOINLINE static void produced(void)
{
    WORK();
}
NOINLINE static void consumed(void)
{
    WORK();
}

NOINLINE static void yield(void)
{
    trace_fiber_switch(NULL);
    swapcontext(&running->context, &scheduler);
}

NOINLINE static void schedule(struct fiber *next)
{
    running = next;
    memcpy(stack, next->saved, STACK_BYTES);
    trace_fiber_switch(next);
    swapcontext(&scheduler, &next->context);
    memcpy(next->saved, stack, STACK_BYTES);
}

NOINLINE static void produce(void)
{
    yield();
    produced();
}

NOINLINE static void consume(void)
{
    yield();
    consumed();
}

static void runner(void)
{
    void (*volatile step)(void) = running == fibers ? produce : consume;
    for (;;)
        step();
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        fiber_init(&fibers[i].context, runner, stack, STACK_BYTES, NULL);
        memcpy(fibers[i].saved, stack, STACK_BYTES);
    }
    for (int i = 0; i < 200; i++)
        schedule(&fibers[i % 2]);
    return 0;
}
