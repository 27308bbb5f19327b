// A function proves tiny, then recurses deeper than untimed frames go, and returns just before the
// process ends. No later event says that it has returned.
//: calls descend 2010001
//: calls main 1
#include "../program.h"

#include <signal.h>

#ifndef END
#define END exit(0)
#endif

NOINLINE static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    WORK();
}

int main(void)
{
    for (int i = 0; i < 1999997; i++)
        descend(0);
    descend(10000);
    descend(2);
    END;
    return 0;
}
