// Inlined functions are left by setcontext and swapcontext, for a place in their own machine frame.
//: path main 1
//: path main;leave 1
//: path main;swap_away 1
//: path main;work 2
#include <ucontext.h>

#include "../program.h"

static ucontext_t place, forgotten;
static volatile int jumps;

NOINLINE static void work(void)
{
    WORK();
}

__attribute__((always_inline)) inline static void leave(void)
{
    setcontext(&place);
}

__attribute__((always_inline)) inline static void swap_away(void)
{
    swapcontext(&forgotten, &place);
}

int main(void)
{
    getcontext(&place);
    if (jumps++ == 0)
        leave();
    work();
    if (jumps == 2)
        swap_away();
}
