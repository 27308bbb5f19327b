// A fiber's first frame is marked as outermost, as a thread's is, and its stack lies just below
// that of its thread.
//: path schedule 1
//: path schedule;work 10
//: path body 1
//: path body;work 10
#include "bare_switch.h"

#include <pthread.h>

static void *scheduler, *fiber;

NOINLINE static void work(void)
{
    WORK();
}

NOINLINE static void body(void)
{
    for (;;) {
        work();
        switch_stack(&fiber, scheduler);
    }
}

NOINLINE static void *schedule(void *stack)
{
    fiber = prepare_stack(stack, marked_trampoline, body);
    for (int i = 0; i < 10; i++) {
        switch_stack(&scheduler, fiber);
        work();
    }
    return NULL;
}

int main(void)
{
    static _Alignas(4096) char stacks[2][STACK_BYTES];
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, stacks[1], STACK_BYTES) == 0);
    CHECK(pthread_create(&thread, &attributes, schedule, stacks[0]) == 0);
    return pthread_join(thread, NULL);
}
