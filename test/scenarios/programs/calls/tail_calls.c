// Calls in tail position, direct and through a pointer, still nest.
//: path main 1
//: path main;first 100
//: path main;first;second 100
//: path main;first;second;third 100
#include "../program.h"

NOINLINE static void third(void)
{
    WORK();
}

static void (*volatile next)(void) = third;

NOINLINE static void second(void)
{
    next();
}
NOINLINE static void first(void)
{
    second();
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        first();
    return 0;
}
