// The hook calls of a busy tiny function are redirected, and a signal at any instruction on the way
// to a hook still finds a whole stack.
//: environment TRACE_TINY_TIME=1ms
//: path main 1
#include "tiny.h"

#include "../signals/stepping.h"

#include <dlfcn.h>
#include <execinfo.h>

enum { INSTRUCTIONS = 120, MOST_FRAMES = 32 };

static void *outermost;
static volatile long interruptions, in_stubs;

PLAIN static void interrupt(void)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    outermost = outermost ? outermost : frames[count - 1];
    CHECK(frames[count - 1] == outermost);
    for (int i = 0; i < count; i++)
        in_stubs += !dladdr(frames[i], &(Dl_info){0});
    interruptions++;
}

int main(void)
{
    interrupt();
    long rounds = 4 * WARMING_ROUNDS;
    make_rounds(rounds);
    for (long steps = 1; steps <= INSTRUCTIONS; steps++) {
        long before = interruptions;
        for (interrupt_after(steps); interruptions == before; rounds++)
            make_rounds(1);
    }
    CHECK(in_stubs > 0 || !getenv("TRACE_TINY_TIME"));
    EXPECT_ROUNDS("main", rounds);
    return 0;
}
