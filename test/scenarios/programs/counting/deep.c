// A tiny function recurses, so that it is timed now and then down to any depth.
#include "../program.h"

NOINLINE static void down(int depth)
{
    if (depth)
        down(depth - 1);
    WORK();
}

NOINLINE static void late(void)
{
    WORK();
}

int main(void)
{
    for (volatile int i = 0; i < 200000; i++)
        down(i < 0 ? 0 : 30);
    late();
    return 0;
}
