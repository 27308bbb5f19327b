// Parent and child both go on at full speed. FORK is fork, or _Fork, which runs no fork handlers.
//: traces 2
//: path main 1
//: path main;before 3
//: path main;split 1
//: path main;in_parent 300000
//: path main;in_child 200000
#include "child.h"

#ifndef FORK
#define FORK fork
#endif

NOINLINE static void before(void)
{
    WORK();
}
NOINLINE static void in_parent(void)
{
    WORK();
}
NOINLINE static void in_child(void)
{
    WORK();
}
NOINLINE static pid_t split(void)
{
    return FORK();
}

int main(void)
{
    for (int i = 0; i < 3; i++)
        before();
    pid_t child = split();
    if (child == 0) {
        for (int i = 0; i < 200000; i++)
            in_child();
        return 0;
    }
    for (int i = 0; i < 300000; i++)
        in_parent();
    await_success(child);
    return 0;
}
