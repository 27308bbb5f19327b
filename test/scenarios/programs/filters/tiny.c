// A tiny function under two callers, which once in a while calls another, beside a slow one.
//: path main 1
//: path main;left 20
//: path main;left;tiny 600000
//: path main;right 20
//: path main;right;tiny 1400000
//: path main;right;tiny;rare 20
//: path main;slow 20
#include "../program.h"

NOINLINE static void rare(void)
{
    WORK();
}

NOINLINE static void tiny(int is_last)
{
    if (is_last)
        rare();
    WORK();
}

NOINLINE static void left(void)
{
    for (int i = 0; i < 30000; i++)
        tiny(0);
}
NOINLINE static void right(void)
{
    for (int i = 1; i <= 70000; i++)
        tiny(i == 70000);
}
NOINLINE static void slow(void)
{
    sleep_ns(5 * MS);
}

int main(void)
{
    for (int i = 0; i < 20; i++) {
        left();
        right();
        slow();
    }
    return 0;
}
