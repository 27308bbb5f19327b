// A library that is linked after the runtime defines functions that the runtime defines too.
#include "../program.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifdef PLUGIN
PLAIN FILE *fopen(const char *path, const char *mode)
{
    printf("fopen %s %s\n", path, mode);
    return NULL;
}

PLAIN int execvp(const char *file, char *const arguments[])
{
    printf("execvp %s %s\n", file, arguments[0]);
    return -1;
}

PLAIN int prctl(int option, ...)
{
    return option;
}
#else
int main(void)
{
    CHECK(!fopen("/dev/null", "r") && execvp("false", (char *[]){"false", NULL}) == -1);
    CHECK(prctl(PR_GET_DUMPABLE) == PR_GET_DUMPABLE);
    return 0;
}
#endif
