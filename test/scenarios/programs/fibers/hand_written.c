// A switch and a trampoline without unwind tables. Each fiber's stack is unmapped while its frames
// are still open.
//: path main 1
//: path main;work 4
//: path body 4
//: path body;work 4
#include "bare_switch.h"

enum { FIBERS = 4 };

static void *scheduler, *finished;

NOINLINE static void work(void)
{
    WORK();
}

NOINLINE static void body(void)
{
    work();
    switch_stack(&finished, scheduler);
}

int main(void)
{
    char *stacks[FIBERS];
    for (int i = 0; i < FIBERS; i++)
        stacks[i] = map_stack();
    for (int i = 0; i < FIBERS; i++) {
        switch_stack(&scheduler, prepare_stack(stacks[i], bare_trampoline, body));
        work();
        CHECK(munmap(stacks[i], STACK_BYTES) == 0);
    }
    return 0;
}
