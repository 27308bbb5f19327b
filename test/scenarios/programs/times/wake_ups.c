// A thread keeps waking up in one function, as a server does. Now and then that function computes
// instead, and the next one waits. Neither may get any of the other's time.
#include "../program.h"

#include <stdbool.h>

enum { NAP_NS = 100000, SURPRISE_NS = 500000, SURPRISES = 10, USUAL_CALLS = 15 };

static long long receive_waited_ns, reply_waited_ns;

PLAIN static long long waited_ns(void)
{
    return now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

NOINLINE static void receive(bool computes)
{
    long long start_ns = waited_ns();
    if (computes)
        burn_cpu_ns(SURPRISE_NS);
    else
        sleep_ns(NAP_NS);
    receive_waited_ns += waited_ns() - start_ns;
}

NOINLINE static void reply(void)
{
    long long start_ns = waited_ns();
    sleep_ns(2 * SURPRISE_NS);
    reply_waited_ns += waited_ns() - start_ns;
}

int main(void)
{
    long long start_ns = waited_ns();
    for (int surprise = 0; surprise < SURPRISES; surprise++) {
        for (int i = 0; i < USUAL_CALLS; i++)
            receive(false);
        receive(true);
        reply();
    }
    long long all_ns = waited_ns() - start_ns;
    long long slack_ns = SURPRISES * SURPRISE_NS / 4 + all_ns / 500;
    EXPECT("range receive waiting_ns %lld %lld", receive_waited_ns - slack_ns,
           all_ns - reply_waited_ns + slack_ns);
    EXPECT("range reply waiting_ns %lld %lld", reply_waited_ns - slack_ns,
           all_ns - receive_waited_ns + slack_ns);
    return 0;
}
