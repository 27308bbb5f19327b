// A recursive function holds all the time, although its single calls are short.
//: path main 1
//: calls fibonacci 5385074
#include "../program.h"

NOINLINE static long fibonacci(int n)
{
    long result = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    WORK();
    return result;
}

int main(void)
{
    for (volatile int i = 0; i < 2; i++)
        CHECK(fibonacci(30) == 832040);
    return 0;
}
