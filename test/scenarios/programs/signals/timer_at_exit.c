// A timer goes on while the process exits, and its handler makes many calls.
//: calls main 1
//: ended exit
#include "../program.h"

#include <signal.h>
#include <sys/time.h>

static volatile int ticks, steps;

NOINLINE static void step(void)
{
    steps++;
}

static void on_timer(int number)
{
    (void)number;
    for (int i = 0; i < 50; i++)
        step();
    ticks++;
}

int main(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    while (ticks < 3)
        continue;
    return 0;
}
