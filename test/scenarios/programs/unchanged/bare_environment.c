// Starts itself in each way that there is, with next to nothing in the environment. Each child
// checks that it got just that.
#include "../program.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD=libm.so.6"

NOINLINE static int check_environment(int variables)
{
    int count = 0;
    for (char **variable = environ; *variable; variable++, count++)
        CHECK(strcmp(*variable, PRELOAD) == 0 || strncmp(*variable, "PWD=", 4) == 0);
    return count != variables;
}

static void await_child(void)
{
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return check_environment(argv[1][0] - '0');
    char *none[] = {NULL}, *one[] = {PRELOAD, NULL};
    char *with_none[] = {argv[0], "0", NULL}, *with_one[] = {argv[0], "1", NULL};
    CHECK(posix_spawn(NULL, argv[0], NULL, NULL, with_one, one) == 0);
    await_child();
    if (vfork() == 0)
        _exit(execve(argv[0], with_none, none));
    await_child();
    clearenv();
    if (fork() == 0)
        _exit(execvp(argv[0], with_none));
    await_child();
    CHECK(system("./'program' 1 && test \"$0\" = sh") == 0);
    CHECK(pclose(popen("./program 1", "r")) == 0);
    return 0;
}
