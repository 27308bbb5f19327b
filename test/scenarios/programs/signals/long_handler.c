// A handler that interrupts a hook makes more calls than a thread's buffer holds.
//: path main 1
//: path main;on_timer 10
//: path main;on_timer;leaf 3000000
#include "timer.h"

static volatile long signals, spins;

NOINLINE static void spin(void)
{
    spins++;
}
NOINLINE static void leaf(void)
{
    WORK();
}

static void on_timer(int number)
{
    CHECK(number == SIGALRM);
    for (int i = 0; i < 300000; i++)
        leaf();
    signals++;
}

int main(void)
{
    timer_t timer;
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer}, NULL) == 0);
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    for (long i = 0; i < 10; i++) {
        timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 200000}}, NULL);
        while (signals == i)
            spin();
    }
    EXPECT("calls spin %ld", spins);
    return 0;
}
