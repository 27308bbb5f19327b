// A handler leaves by siglongjmp, mostly out of a half-done hook. Each jump may cut one call short.
//: path main 1
//: path main;busy 500
//: path main;busy;on_timer 500
//: path main;recover 500
//: never spin;recover
//: never spin;spin
#include "timer.h"

#include <setjmp.h>

enum { JUMPS = 500 };
static sigjmp_buf resume;
static sigset_t timer_signal;
static volatile long spins;

NOINLINE static void spin(void)
{
    spins++;
}
NOINLINE static void recover(void)
{
    WORK();
}
static void on_timer(int number)
{
    siglongjmp(resume, number);
}

NOINLINE static void busy(void)
{
    spin();
    sigprocmask(SIG_UNBLOCK, &timer_signal, NULL);
    for (;;)
        spin();
}

int main(void)
{
    sigemptyset(&timer_signal);
    sigaddset(&timer_signal, SIGUSR1);
    sigprocmask(SIG_BLOCK, &timer_signal, NULL);
    signal_every(100000, SIGUSR1, on_timer, 0);
    for (volatile int i = 0; i < JUMPS; i++) {
        if (sigsetjmp(resume, 1) == 0)
            busy();
        recover();
    }
    EXPECT("range spin calls %ld %ld", spins, spins + JUMPS);
    return 0;
}
