// An inlined function is left by a jump that the runtime does not see.
#include <ucontext.h>

#include "../program.h"

static ucontext_t place;
static volatile int has_jumped;

NOINLINE static void work(void)
{
    WORK();
}

__attribute__((always_inline)) inline static void leave(void)
{
    has_jumped = 1;
    setcontext(&place);
}

int main(void)
{
    getcontext(&place);
    if (!has_jumped)
        leave();
    work();
}
