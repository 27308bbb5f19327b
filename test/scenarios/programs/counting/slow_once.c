// Functions that are tiny a million times and slow once. One sleeps, one computes, one calls other
// tiny functions, and one calls a timed function. Each has a copy that is inlined.
//: environment TRACE_TINY_TIME=20us
//: calls main 1
#include "tiny.h"

enum { CALLS = 1000000, SLOW_NS = 200 * MS };

PLAIN static long long spin(void)
{
    long long start_ns = now_ns();
    while (now_ns() - start_ns < SLOW_NS)
        WORK();
    return now_ns() - start_ns;
}

PLAIN static long long call_others(void)
{
    long long start_ns = now_ns();
    while (now_ns() - start_ns < SLOW_NS)
        make_rounds(100);
    return now_ns() - start_ns;
}

NOINLINE static long long timed_sleep(void)
{
    return sleep_ns(SLOW_NS);
}

#define SOMETIMES(kind, name, slow_part)                                                           \
    kind long long name(int i)                                                                     \
    {                                                                                              \
        return i == CALLS - 2 ? (slow_part) : twice(0);                                            \
    }                                                                                              \
    NOINLINE static void repeat_##name(void)                                                       \
    {                                                                                              \
        long long ns = 0;                                                                          \
        for (volatile int i = 0; i < CALLS; i++)                                                   \
            ns += name(i);                                                                         \
        EXPECT("calls " #name " %d", CALLS);                                                       \
        EXPECT("range " #name " untimed_calls 1 %d", CALLS);                                       \
        EXPECT("range " #name " inclusive_ns %lld 90000000000", ns * 3 / 4);                       \
    }

SOMETIMES(NOINLINE static, sleeps, sleep_ns(SLOW_NS))
SOMETIMES(INLINED, sleeps_inlined, sleep_ns(SLOW_NS))
SOMETIMES(NOINLINE static, spins, spin())
SOMETIMES(INLINED, spins_inlined, spin())
SOMETIMES(NOINLINE static, calls, call_others())
SOMETIMES(INLINED, calls_inlined, call_others())
SOMETIMES(NOINLINE static, delegates, timed_sleep())
SOMETIMES(INLINED, delegates_inlined, timed_sleep())

int main(void)
{
    make_rounds(WARMING_ROUNDS);
    repeat_sleeps();
    repeat_sleeps_inlined();
    repeat_spins();
    repeat_spins_inlined();
    repeat_calls();
    repeat_calls_inlined();
    repeat_delegates();
    repeat_delegates_inlined();
    return 0;
}
