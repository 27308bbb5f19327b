// An inlined function is left by a jump that the runtime does not see.
#include "../program.h"

static void *place[5];

NOINLINE static void work(void)
{
    WORK();
}

PLAIN static void jump(void)
{
    __builtin_longjmp(place, 1);
}

__attribute__((always_inline)) inline static void leave(void)
{
    jump();
}

int main(void)
{
    if (__builtin_setjmp(place) == 0)
        leave();
    work();
}
