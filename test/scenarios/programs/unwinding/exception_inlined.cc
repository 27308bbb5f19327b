// An abandoned inlined frame may linger, but only until its holder exits, and counts stay exact.
//: calls fail 1000
//: calls relay 1000
//: calls recover 1000
//: path main 1
//: path main;holder 10
//: path main;after 10
//: never fail;after
//: never relay;after
//: never fail;fail
#include "../program.h"

NOINLINE static void recover()
{
    WORK();
}
NOINLINE static void after()
{
    WORK();
}
static inline void fail()
{
    throw 1;
}
static inline void relay()
{
    fail();
}

NOINLINE static void holder(int rounds)
{
    while (rounds--) {
        try {
            relay();
        } catch (int) {
            recover();
        }
    }
}

static volatile int rounds = 100;

int main()
{
    for (int i = 0; i < 10; i++) {
        holder(rounds);
        after();
    }
}
