// The time of an excluded function stays with its caller.
//: environment TRACE_EXCLUDE=nap
//: calls nap 0
#include "../program.h"

NOINLINE static long long nap(void)
{
    return sleep_ns(100 * MS);
}
NOINLINE static long long caller(void)
{
    return nap();
}

int main(void)
{
    long long start_ns = now_ns();
    long long asleep_ns = caller();
    EXPECT("range caller exclusive_ns %lld %lld", asleep_ns / 2, 2 * (now_ns() - start_ns));
    return 0;
}
