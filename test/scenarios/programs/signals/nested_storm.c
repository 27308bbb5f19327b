// Two timers interrupt the hooks and each other's handlers, one on an alternate stack.
//: never on_slow;spin
//: never on_fast;spin
//: never on_fast;slow_work
//: never on_slow;on_slow
#include "timer.h"

static volatile long slow_signals, fast_signals, spins;

NOINLINE static void spin(void)
{
    spins++;
}
NOINLINE static void slow_work(void)
{
    WORK();
}
NOINLINE static void fast_work(void)
{
    fast_signals++;
}

static void on_slow(int number)
{
    // Only the fast handler may interrupt the other, so that the paths say which one went wrong.
    CHECK(number == SIGUSR1);
    for (int i = 0; i < 300; i++)
        slow_work();
    slow_signals++;
}

static void on_fast(int number)
{
    CHECK(number == SIGUSR2);
    fast_work();
}

int main(void)
{
    sigaltstack(&(stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16}, NULL);
    sigset_t both;
    sigemptyset(&both);
    sigaddset(&both, SIGUSR1);
    sigaddset(&both, SIGUSR2);

    sigprocmask(SIG_BLOCK, &both, NULL);
    signal_every(310000, SIGUSR1, on_slow, 0);
    signal_every(70000, SIGUSR2, on_fast, SA_ONSTACK);
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_handler = on_fast, .sa_mask = both, .sa_flags = SA_ONSTACK},
              NULL);
    sigprocmask(SIG_UNBLOCK, &both, NULL);
    while (slow_signals < 300)
        spin();
    sigprocmask(SIG_BLOCK, &both, NULL);

    EXPECT("path main %d", 1);
    EXPECT("path main;spin %ld", spins);
    EXPECT("calls on_slow %ld", slow_signals);
    EXPECT("calls slow_work %ld", slow_signals * 300);
    EXPECT("calls on_fast %ld", fast_signals);
    EXPECT("calls fast_work %ld", fast_signals);
    return 0;
}
