// A traced program starts itself, and a plain one, by posix_spawn.
//: traces 4
//: ended exit
//: path main 4
//: path main;spawn 4
//: path main;in_child 3
#include "child.h"

#include <spawn.h>

NOINLINE static void in_child(void)
{
    WORK();
}

NOINLINE static void spawn(char *program)
{
    pid_t child;
    CHECK(posix_spawnp(&child, program, NULL, NULL, (char *[]){program, "child", NULL}, environ) ==
          0);
    await_success(child);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_child();
        return 0;
    }
    for (int i = 0; i < 3; i++)
        spawn(argv[0]);
    spawn("true");
    return 0;
}
