// Handlers nest below the interrupted function, also on an alternate stack that lies above it.
//: path main 1
//: path main;probe 50
//: path main;probe;on_outer 50
//: path main;probe;on_outer;on_inner 50
//: path main;probe;on_outer;on_inner;leaf 50
//: path main;probe;on_outer;leaf 50
//: path main;probe;leaf 50
#include "../program.h"

#include <signal.h>

NOINLINE static void leaf(void)
{
    WORK();
}

static void on_inner(int number)
{
    CHECK(number == SIGUSR2);
    leaf();
}

static void on_outer(int number)
{
    CHECK(number == SIGUSR1);
    raise(SIGUSR2);
    leaf();
}

NOINLINE static void probe(void)
{
    raise(SIGUSR1);
    leaf();
}

int main(void)
{
    char alternate[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    for (int i = 0; i < 50; i++) {
        int outer_flags = i % 2 ? SA_ONSTACK : 0, inner_flags = i % 3 ? SA_ONSTACK : 0;
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_outer, .sa_flags = outer_flags},
                  NULL);
        sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_inner, .sa_flags = inner_flags},
                  NULL);
        probe();
    }
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    return 0;
}
