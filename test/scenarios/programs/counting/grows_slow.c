// A function that is tiny at first, and then takes some microseconds each time: too little to be
// noticed as a slow call, and too much to be left to its caller.
//: calls main 1
#include "tiny.h"

enum { LATER_CALLS = 100000, LATER_NS = 5000 };

NOINLINE static void changes(long long ns)
{
    for (long long start_ns = ns ? now_ns() : 0; ns && now_ns() - start_ns < ns;)
        WORK();
}

int main(void)
{
    for (int i = 0; i < 10 * WARMING_ROUNDS; i++)
        changes(0);
    for (int i = 0; i < LATER_CALLS; i++)
        changes(LATER_NS);
    EXPECT("calls changes %d", 10 * WARMING_ROUNDS + LATER_CALLS);
    EXPECT("range changes untimed_calls 1 %d", 10 * WARMING_ROUNDS + LATER_CALLS / 2);
    EXPECT("range changes inclusive_ns %lld 90000000000", (long long)LATER_CALLS * LATER_NS / 2);
    return 0;
}
