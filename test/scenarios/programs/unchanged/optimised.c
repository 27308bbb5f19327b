// Shapes of optimised code: a loop back into the first bytes, a cold part that jumps back, a jump
// table, a computed goto, tail jumps of each kind, and a caller that relies on its callee leaving
// registers alone.
//: path main 1
//: path main;count_down 100
//: path main;seldom_odd 1000
//: path main;seldom_odd;complain 500
//: path main;choose 600
//: path main;interpret 3
//: path main;forward 50
//: path main;forward;target 50
//: path main;forward_to 20
//: path main;forward_to;target 20
//: path main;accumulate 1
//: path main;accumulate;leaf 1000
#include "../program.h"

// The functions are not static, so that the compiler makes no clones of them.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static volatile int sink;

NOINLINE void count_down(volatile int *left)
{
    while (--*left > 0)
        continue;
}

NOINLINE __attribute__((cold)) void complain(int number)
{
    sink = number;
}

NOINLINE int seldom_odd(int number)
{
    if (number % 2)
        complain(number);
    return sink += number;
}

NOINLINE int choose(int number)
{
    switch (number) {
    case 0:
        return sink + 3;
    case 1:
        sink++;
        __attribute__((fallthrough));
    case 2:
        return sink * 7;
    case 3:
        return sink ^ 11;
    case 4:
        return sink / 4;
    default:
        return 0;
    }
}

NOINLINE int interpret(const char *code)
{
    static const void *const labels[] = {&&stop, &&add, &&twice};
    volatile int value = 1;
    goto *labels[*code++ - '0'];
add:
    value++;
    goto *labels[*code++ - '0'];
twice:
    value *= 2;
    goto *labels[*code++ - '0'];
stop:
    return value;
}

NOINLINE int target(int number)
{
    return sink = number;
}

NOINLINE int forward(int number)
{
    return target(number + 1);
}

NOINLINE int forward_to(int (*const volatile *function)(int))
{
    return (*function)(3);
}

NOINLINE static int leaf(int number)
{
    return number + sink;
}

NOINLINE double accumulate(double mean, long a, long b, long c)
{
    for (int i = 0; i < 1000; i++) {
        a += leaf(i);
        b ^= a;
        c += b;
        mean = mean * 0.5 + (double)c;
    }
    return mean;
}

int main(void)
{
    static int (*const volatile pointer)(int) = target;
    static const char *const volatile code = "1212210";
    long total = 0;
    for (int i = 0; i < 100; i++)
        count_down(&(int){20});
    for (int i = 0; i < 1000; i++)
        total += seldom_odd(i);
    for (int i = 0; i < 600; i++)
        total += choose(i % 6);
    for (int i = 0; i < 3; i++)
        total += interpret(code + i);
    for (int i = 0; i < 50; i++)
        total += forward(i);
    for (int i = 0; i < 20; i++)
        total += forward_to(&pointer);
    printf("%ld %f\n", total, accumulate(sink, sink, 2, 3));
    return 0;
}
