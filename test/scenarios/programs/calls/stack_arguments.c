// Arguments pushed for a call put its return address below the caller's usual stack pointer.
//: path main 1
//: path main;caller 100
//: path main;caller;many 200
//: path main;caller;many;leaf 200
//: path main;caller;by_value 100
//: path main;caller;by_value;many 100
//: path main;caller;by_value;many;leaf 100
//: path main;caller;variadic 100
//: path main;caller;leaf 200
#include "../program.h"

#include <stdarg.h>

struct block {
    long words[300];
};

// Not static, so that the compilers keep the calling convention.
long many(long a, long b, long c, long d, long e, long f, long g, long h, long i);
long by_value(struct block block);
long variadic(int count, ...);

NOINLINE static void leaf(void)
{
    WORK();
}

NOINLINE long many(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
    leaf();
    return a + b + c + d + e + f + g + h + i;
}

NOINLINE long by_value(struct block block)
{
    KEEP(&block);
    return block.words[299] + many(block.words[0], 2, 3, 4, 5, 6, 7, 8, 9);
}

NOINLINE long variadic(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    long sum = 0;
    while (count--)
        sum += va_arg(arguments, long);
    va_end(arguments);
    return sum;
}

NOINLINE static long caller(long n)
{
    long sum = many(n, 2, 3, 4, 5, 6, 7, 8, n);
    leaf();
    sum += by_value((struct block){{n, [299] = sum}});
    sum += variadic(10, n, n, n, n, n, n, n, n, n, sum);
    sum += many(sum, 2, 3, 4, 5, 6, 7, 8, n);
    leaf();
    return sum;
}

int main(void)
{
    long sum = 0;
    for (long i = 0; i < 100; i++)
        sum += caller(i);
    printf("%ld\n", sum);
    return 0;
}
