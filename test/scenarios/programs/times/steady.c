// A function that takes at least 2 microseconds, every time.
//: calls steady 100000
#include "../program.h"

NOINLINE static void steady(void)
{
    for (long long end_ns = now_ns() + 2000; now_ns() < end_ns;)
        WORK();
}

int main(void)
{
    for (int i = 0; i < 100000; i++)
        steady();
    return 0;
}
