// A nested function of GNU C gets its parent's frame in r10, which GCC pushes around __fentry__.
//: path main 1
//: path main;parent 100000
//: path main;parent;add 200000
//: path main;parent;add;leaf 200000
#include "../program.h"

NOINLINE static void leaf(void)
{
    WORK();
}

NOINLINE static long parent(long n)
{
    long total = n;
#ifdef __clang__ // It has no nested functions, and only lint compiles this with it.
    leaf();
#else
    __attribute__((noipa)) void add(long amount)
    {
        total += amount;
        leaf();
    }
    add(1);
    add(2);
#endif
    return total;
}

int main(void)
{
    for (long n = 0; n < 100000; n++)
        CHECK(parent(n) == n + 3);
    return 0;
}
