// Fibers on adjoining 16 KiB stacks hand over to each other. A neighbour can look like a large
// frame.
//: path main 1
//: path main;schedule 50
//: path runner 8
//: path runner;step 400
//: path runner;step;pass_on 400
#include "fiber.h"

enum { FIBERS = 8, SMALL_BYTES = 1 << 14 };

// Both upwards and downwards in memory, to near neighbours and to far ones.
static const int order[FIBERS] = {3, 2, 1, 4, 5, 0, 7, 6};
static _Alignas(16) char stacks[FIBERS][SMALL_BYTES];
static ucontext_t contexts[FIBERS + 1];
static int turn;

NOINLINE static void pass_on(void)
{
    turn++;
    swapcontext(&contexts[turn - 1], &contexts[turn]);
}

NOINLINE static void step(void)
{
    pass_on();
}
static void runner(void)
{
    for (;;)
        step();
}

NOINLINE static void schedule(void)
{
    turn = 0;
    swapcontext(&contexts[FIBERS], &contexts[0]);
}

int main(void)
{
    for (int i = 0; i < FIBERS; i++)
        fiber_init(&contexts[i], runner, stacks[order[i]], SMALL_BYTES, NULL);
    for (int i = 0; i < 50; i++)
        schedule();
    return 0;
}
