// A thread blocks in one function again and again, as a server does. It reads its CPU clock for few
// of those waits, and yet they add up. Then the function begins to compute instead.
#include "../program.h"

enum { NAPS = 600, COMPUTATIONS = 200 };

static long long waiting_ns, running_ns;

NOINLINE static void serve(int computes)
{
    long long start_ns = now_ns(), start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (computes)
        burn_cpu_ns(MS / 2);
    else
        sleep_ns(MS / 5);
    long long cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
    running_ns += cpu_ns;
    waiting_ns += now_ns() - start_ns - cpu_ns;
}

int main(void)
{
    long long start_ns = now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < NAPS + COMPUTATIONS; i++)
        serve(i >= NAPS);
    long long all_waiting_ns = now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    EXPECT("range serve waiting_ns %lld %lld", waiting_ns * 8 / 10, all_waiting_ns + running_ns / 5);
    return 0;
}
