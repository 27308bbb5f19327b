// After its hooks are fused, an inlined function is left by a jump that calls no library.
//: environment TRACE_TINY_TIME=1ms
//: path main 1
//: path main;check 1000500
#include "tiny.h"

static void *landing[5];
static volatile long checks;

PLAIN static void leave(void)
{
    if (checks >= 1000000)
        __builtin_longjmp(landing, 1);
}

INLINED void check(void)
{
    leave();
}

int main(void)
{
    __builtin_setjmp(landing);
    while (checks < 1000500) {
        checks++;
        check();
    }
    return 0;
}
