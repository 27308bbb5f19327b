// Fibers are started and never ended. Their stacks are unmapped, or with NAMED they all use one
// under ever new names. The process must stop growing, and a fiber that waits all the while must
// keep its frames.
//: path patient 1
//: path patient;wait_for_end 1
//: path patient;wait_for_end;woken 1
#include "fiber.h"

#include <stdint.h>
#include <sys/mman.h>
#include <trace/trace.h>

// Keeping all frames would take 2 KiB a fiber.
enum { DEPTH = 40, STRIDE_BYTES = 16 << 10, KIB_PER_FIBER_LIMIT = 1 };

static ucontext_t home, waiting;

#ifdef NAMED
#define FIBERS 25000
#define ANNOUNCE(name) trace_fiber_switch((const void *)(uintptr_t)(name))
#else
#define FIBERS 6000
#define ANNOUNCE(name) (void)(name)
#endif

NOINLINE static void woken(void)
{
    WORK();
}

NOINLINE static void wait_for_end(void)
{
    ANNOUNCE(0);
    swapcontext(&waiting, &home);
    woken();
}

static void patient(void)
{
    wait_for_end();
}

NOINLINE static void descend(int depth)
{
    if (depth) {
        descend(depth - 1);
    } else {
        ANNOUNCE(0);
        setcontext(&home);
    }
    WORK();
}

static void doomed(void)
{
    descend(DEPTH);
}

PLAIN static void run_fibers(void)
{
    static uintptr_t name = 1;
    size_t bytes = (size_t)FIBERS * STRIDE_BYTES;
    char *area = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(area != MAP_FAILED);
    for (size_t i = 0; i < FIBERS; i++) {
#ifdef NAMED
        static char stack[STRIDE_BYTES];
#else
        char *stack = area + i * STRIDE_BYTES;
        CHECK(mprotect(stack, STRIDE_BYTES, PROT_READ | PROT_WRITE) == 0);
#endif
        ucontext_t fiber;
        fiber_init(&fiber, doomed, stack, STRIDE_BYTES, NULL);
        ANNOUNCE(++name);
        swapcontext(&home, &fiber);
#ifndef NAMED
        CHECK(mmap(stack, STRIDE_BYTES, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == stack);
#endif
        // It makes the writer catch up, so that its speed does not matter.
        if (i % 1000 == 0)
            trace_start();
    }
}

PLAIN int main(void)
{
    fiber_init(&waiting, patient, malloc(STACK_BYTES), STACK_BYTES, &home);
    ANNOUNCE(1);
    swapcontext(&home, &waiting);
    run_fibers();
    long before_kib = process_status("RssAnon: %ld");
    run_fibers();
    CHECK(process_status("RssAnon: %ld") - before_kib < (long)FIBERS * KIB_PER_FIBER_LIMIT);
    ANNOUNCE(1);
    swapcontext(&home, &waiting);
    EXPECT("calls doomed %d", 2 * FIBERS);
    return 0;
}
