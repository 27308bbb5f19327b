// A handler interrupts a round at each of its instructions in turn, and makes rounds of its own.
// With FUSING_AT, the first handler comes after so many instructions, and has the very code fused
// that it has interrupted.
//: environment TRACE_TINY_TIME=1ms
//: never one_round;main
#include "tiny.h"

#include "../signals/stepping.h"

enum { INSTRUCTIONS = 400 };

static volatile long interruptions, rounds, rounds_to_make = 1;

PLAIN static void interrupt(void)
{
    make_rounds(rounds_to_make);
    __atomic_fetch_add(&rounds, rounds_to_make, __ATOMIC_RELAXED);
    interruptions++;
}

PLAIN static void run_interrupted(long steps)
{
    long before = interruptions;
    for (interrupt_after(steps); interruptions == before;) {
        make_rounds(1);
        __atomic_fetch_add(&rounds, 1, __ATOMIC_RELAXED);
    }
}

int main(void)
{
    const char *fusing_at = getenv("FUSING_AT");
    if (fusing_at) {
        make_rounds(rounds = 10);
        rounds_to_make = WARMING_ROUNDS;
        run_interrupted(strtol(fusing_at, NULL, 10));
        rounds_to_make = 1;
    }
    make_rounds(WARMING_ROUNDS);
    rounds += WARMING_ROUNDS;
    for (long steps = 1; !fusing_at && steps <= INSTRUCTIONS; steps++)
        run_interrupted(steps);
    EXPECT("calls one_round %ld", rounds);
    EXPECT("calls load %ld", 2 * rounds);
    EXPECT("calls apart %ld", rounds);
    EXPECT("calls store %ld", rounds);
    EXPECT("calls nested %ld", rounds);
    EXPECT("calls twice %ld", 6 * rounds);
    return 0;
}
