// A forked child's first hook runs in its own child of vfork, where no trace can start.
#include "child.h"

NOINLINE static void replace(void)
{
    execlp("true", "true", (char *)NULL);
    _exit(1);
}

NOINLINE static void afterwards(void)
{
    WORK();
}

int main(void)
{
    pid_t child = fork();
    if (child == 0) {
        child = vfork();
        if (child == 0)
            replace();
        afterwards();
    }
    await_success(child);
    return 0;
}
