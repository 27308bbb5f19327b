// One call outlasts a 32-bit tick counter. Its time agrees with the system clock, within 0.5%.
//: calls nap 1
#include "../program.h"

static long long nap(void)
{
    return sleep_ns(2300 * MS);
}

int main(void)
{
    long long start_ns = now_ns();
    long long inner_ns = nap();
    long long outer_ns = now_ns() - start_ns;
    EXPECT("range nap inclusive_ns %lld %lld", inner_ns - inner_ns / 200,
           outer_ns + outer_ns / 200);
    return 0;
}
