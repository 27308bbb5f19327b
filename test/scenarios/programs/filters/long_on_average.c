// Nearly all calls of `uneven` are short, but its first makes it long on average.
//: environment TRACE_TINY=skip TRACE_TINY_TIME=1us
//: calls uneven 50001
#include "../program.h"

NOINLINE static void uneven(long long ns)
{
    if (ns)
        sleep_ns(ns);
}

int main(void)
{
    uneven(100 * MS);
    for (int i = 1; i <= 50000; i++) {
        uneven(0);
        if (i % 25000 == 0)
            sleep_ns(120 * MS); // lets the writer judge
    }
    return 0;
}
