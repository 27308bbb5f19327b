// Many waits, each too short for a reading of the CPU clock, lie between long computations.
#include "../program.h"

#include <sys/prctl.h>

NOINLINE static void nap(void)
{
    nanosleep(&(struct timespec){0, 15000}, NULL);
}

NOINLINE static void compute(void)
{
    burn_cpu_ns(200000);
}

int main(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
    long long waiting_ns = 0;
    for (int round = 0; round < 1000; round++) {
        for (int i = 0; i < 10; i++)
            nap();
        long long start_ns = now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
        compute();
        waiting_ns += now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    }
    EXPECT("range compute waiting_ns 0 %lld", 2 * waiting_ns + 40 * MS);
    return 0;
}
