// A handler interrupts a call at each instruction of its hooks in turn. The slot that the hook is
// about to fill then gets the very value that it had a lap of the ring ago: from the handler's
// first event, or, with LONG_HANDLER, from one that comes a whole lap later. With SAME_SITE, the
// handler's call looks like one of the program's to the quick test.
//: environment TRACE_TINY=count TRACE_TINY_TIME=1ms
//: path main 1
//: never spin;spin
//: other-paths-allowed
#include "stepping.h"

#include <trace/trace.h>

enum { INSTRUCTIONS = 100, RING_SLOTS = 1 << 19 };
#ifdef LONG_HANDLER
enum { ROUNDS = 1, LEAVES = RING_SLOTS + 100 };
#else
enum { ROUNDS = 30, LEAVES = 0 };
#endif

static volatile long spins, leaves, interruptions;

NOINLINE static void spin(void)
{
    spins++;
}
NOINLINE static void leaf(void)
{
    leaves++;
}

NOINLINE static void interruption(void)
{
    for (int i = 0; i < LEAVES; i++)
        leaf();
}

PLAIN static void call(void (*volatile function)(void))
{
    function();
    WORK();
}

PLAIN static void interrupt(void)
{
#ifdef SAME_SITE
    call(leaf);
#else
    leaf();
    interruption();
#endif
    interruptions++;
}

int main(void)
{
    for (int i = 0; i < 2 * RING_SLOTS; i++)
        call(i % 2 ? spin : leaf);
#ifndef SAME_SITE
    for (int i = 0; i < RING_SLOTS / 4; i++) {
        trace_zone_begin("filling");
        trace_zone_end();
    }
#endif
    for (int i = 0; i < ROUNDS * INSTRUCTIONS; i++)
        for (interrupt_after(1 + i % INSTRUCTIONS); interruptions == i;)
            call(spin);
    EXPECT("calls spin %ld", spins);
    EXPECT("calls leaf %ld", leaves);
    return 0;
}
