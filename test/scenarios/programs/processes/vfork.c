// A child of vfork borrows its parent's memory, and leaves a frame behind when it execs or exits.
//: path main 1
//: path main;spawn 10
//: path main;spawn;in_child 10
//: path main;spawn;in_parent 10
#include "child.h"

NOINLINE static void in_parent(void)
{
    WORK();
}

NOINLINE static void in_child(int replace)
{
    if (replace)
        execlp("true", "true", (char *)NULL);
    _exit(replace);
}

NOINLINE static void spawn(int replace)
{
    pid_t child = vfork();
    if (child == 0)
        in_child(replace);
    in_parent();
    await_success(child);
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        spawn(i % 2);
    return 0;
}
