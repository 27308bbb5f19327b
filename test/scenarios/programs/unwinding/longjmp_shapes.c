// A longjmp leaves functions that are inlined into the one that called setjmp.
//: path main 1
//: path main;in_a_loop 1
//: path main;in_a_loop;relay 100
//: path main;in_a_loop;relay;fail 100
//: path main;in_a_loop;recover 100
//: path main;then_inlined 1
//: path main;then_inlined;fail 1
//: path main;then_inlined;step 2
//: path main;then_inlined;step;work 2
//: path main;by_a_real_jumper 1
//: path main;by_a_real_jumper;checked 10
//: path main;by_a_real_jumper;checked;refuse 1
//: path main;by_a_real_jumper;work 1
//: path main;from_cold_code 1
//: path main;from_cold_code;fail 1
//: path main;from_cold_code;complain 1
//: path main;from_cold_code;work 1
//: path main;fail 1
//: path main;work 50
#include <setjmp.h>

#include "../program.h"

#ifndef JUMP
#define SET setjmp
#define JUMP longjmp
#endif

#define INLINED __attribute__((always_inline)) inline

static jmp_buf place;
static volatile int zero, sink;

NOINLINE static void work(void)
{
    sink = 1;
}
NOINLINE static void recover(void)
{
    sink = 2;
}
NOINLINE __attribute__((cold)) static void complain(void)
{
    sink = 3;
}
NOINLINE static void refuse(void)
{
    JUMP(place, 1);
}
INLINED static void fail(void)
{
    if (!zero)
        JUMP(place, 1);
}
INLINED static void relay(void)
{
    fail();
}
INLINED static void step(void)
{
    work();
}

NOINLINE static void in_a_loop(void)
{
    for (volatile int i = 0; i < 100; i++) {
        if (SET(place))
            recover();
        else
            relay();
    }
}

NOINLINE static void then_inlined(void)
{
    if (!SET(place))
        fail();
    step();
    step();
}

INLINED static void checked(int index)
{
    if (index == 9)
        refuse();
}

NOINLINE static void by_a_real_jumper(void)
{
    if (!SET(place))
        for (int i = zero; i < 10; i++)
            checked(i);
    work();
}

NOINLINE static void from_cold_code(void)
{
    if (SET(place))
        complain();
    else
        fail();
    work();
}

int main(void)
{
    in_a_loop();
    then_inlined();
    by_a_real_jumper();
    from_cold_code();
    if (!SET(place))
        fail();
    for (int i = 0; i < 50; i++)
        work();
}
