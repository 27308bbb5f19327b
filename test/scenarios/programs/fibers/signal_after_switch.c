// A handler interrupts the first hook after a switch, which has read the other stack's depth.
//: environment TRACE_FENCE=0
//: path main 1
//: path main;work 150001
//: path body 1
//: path body;middle 50001
//: path body;middle;work 50000
//: path body;middle;inner 50001
//: path body;middle;inner;work 150000
#include "../signals/timer.h"
#include "bare_switch.h"

static void *scheduler, *fiber;

NOINLINE static void work(void)
{
    WORK();
}

NOINLINE static void inner(void)
{
    for (int i = 0; i < 3; i++) {
        switch_stack(&fiber, scheduler);
        work();
    }
}

NOINLINE static void middle(void)
{
    inner();
    work();
}

NOINLINE static void body(void)
{
    for (;;)
        middle();
}

static void on_timer(int number)
{
    KEEP(number);
}

int main(void)
{
    fiber = prepare_stack(map_stack(), marked_trampoline, body);
    signal_every(100000, SIGALRM, on_timer, 0);
    for (int i = 0; i < 150001; i++) {
        switch_stack(&scheduler, fiber);
        work();
    }
    return signal(SIGALRM, SIG_IGN) == SIG_ERR;
}
