// A child inherits code in which `tiny` has lost its hooks, and calls it too seldom to judge it.
#include "../program.h"

#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void tiny(void)
{
    WORK();
}

NOINLINE static void in_child(void)
{
    tiny();
}

int main(void)
{
    // More calls than a ring holds, so that the writer has judged them.
    for (int i = 0; i < 2000000; i++)
        tiny();

    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        in_child();
    else
        CHECK(waitpid(child, NULL, 0) == child && printf("%d", child) > 0);
    return 0;
}
