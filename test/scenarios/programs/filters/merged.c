// Inlined functions that end alike, so that a compiler gives them one call of the exit hook.
// If `kept` lost its exit, `after` would appear below it.
//: environment TRACE_EXCLUDE='noisy*'
//: path main 1
//: path main;by_branch 3000
//: path main;by_branch;kept 1500
//: path main;by_branch;kept;work 1500
//: path main;by_branch;work 1500
//: path main;by_branch;after 3000
//: path main;by_switch 3000
//: path main;by_switch;kept 1000
//: path main;by_switch;kept;work 1000
//: path main;by_switch;work 2000
//: path main;by_switch;after 3000
//: calls noisy 0
#include "../program.h"

#define INLINED __attribute__((always_inline)) static inline

static volatile int sink;

NOINLINE static void work(int amount)
{
    sink += amount;
}

INLINED void after(void)
{
    sink++;
}

INLINED void noisy(int amount)
{
    work(amount);
}

INLINED void kept(int amount)
{
    work(amount + 1);
}

NOINLINE static void by_branch(int choice)
{
    if (choice % 2)
        kept(choice);
    else
        noisy(choice);
    after();
}

NOINLINE static void by_switch(int choice)
{
    switch (choice % 6) {
    case 0:
        noisy(3);
        break;
    case 1:
        kept(sink);
        break;
    case 2:
        noisy(sink * 5);
        break;
    case 3:
        noisy(sink ^ choice);
        break;
    case 4:
        kept(choice * 7);
        break;
    default:
        noisy(choice);
    }
    after();
}

int main(void)
{
    for (volatile int i = 0; i < 3000; i++) {
        by_branch(i);
        by_switch(i);
    }
    return 0;
}
