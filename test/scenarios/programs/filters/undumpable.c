// A process that is not root and may not be dumped cannot open its own memory as a file.
#include "../program.h"

#include <sys/prctl.h>

NOINLINE static void noisy(void)
{
    WORK();
}

NOINLINE static void kept(void)
{
    noisy();
}

int main(void)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    for (int i = 0; i < 1000; i++)
        kept();
    return 0;
}
