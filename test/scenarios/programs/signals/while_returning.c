// A second signal comes at each instruction of a handler's way back to the kernel.
//: path main 1
//: path main;work 20
//: path main;work;leaf 20
#include "stepping.h"

static long steps;

NOINLINE static void leaf(void)
{
    WORK();
}

PLAIN static void interrupt(void)
{
    leaf();
}

PLAIN static void on_signal(int number)
{
    KEEP(number);
    interrupt_after(++steps);
}

NOINLINE static void work(void)
{
    raise(SIGUSR1);
}

int main(void)
{
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0);
    for (int i = 0; i < 20; i++)
        work();
    return 0;
}
