// Two busy threads share one core, so each is preempted about half of the time. Sleeping beside the
// rival still counts as blocked. The bounds come from the program's own clocks. If DIE is set, the
// program is killed at its end.
#include "../program.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

NOINLINE static void *rival(void *unused)
{
    for (;;)
        WORK();
    return unused;
}

NOINLINE static void compute(void)
{
    burn_cpu_ns(200 * MS);
}

NOINLINE static void nap(void)
{
    sleep_ns(10 * MS);
}

// A function in which the thread has blocked before can still be preempted.
NOINLINE static void either(int sleeps)
{
    if (sleeps)
        sleep_ns(MS);
    else
        burn_cpu_ns(200 * MS);
}

PLAIN static long long waited_ns(void)
{
    return now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

PLAIN static void expect_mostly(const char *name, const char *field, long long since_ns)
{
    long long ns = waited_ns() - since_ns;
    CHECK(ns > 50 * MS);
    EXPECT("range %s %s %lld %lld", name, field, ns / 2, 2 * ns);
}

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, rival, NULL) == 0);

    long long since_ns = waited_ns();
    compute();
    expect_mostly("compute", "preempted_ns", since_ns);

    since_ns = waited_ns();
    for (int i = 0; i < 20; i++)
        nap();
    expect_mostly("nap", "blocked_ns", since_ns);

    for (int i = 0; i < 5; i++)
        either(1);
    since_ns = waited_ns();
    either(0);
    expect_mostly("either", "preempted_ns", since_ns);

    return getenv("DIE") ? raise(SIGKILL) : 0;
}
