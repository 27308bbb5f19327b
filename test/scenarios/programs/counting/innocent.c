// The caller's own work between tiny calls is not blamed on them.
//: environment TRACE_TINY_TIME=20us
#include "tiny.h"

int main(void)
{
    make_rounds(2 * WARMING_ROUNDS);
    long long slept_ns = 0;
    for (int i = 0; i < 20; i++) {
        make_rounds(100);
        slept_ns += sleep_ns(10 * MS);
    }
    EXPECT("range main exclusive_ns %lld 90000000000", slept_ns * 9 / 10);
    return 0;
}
