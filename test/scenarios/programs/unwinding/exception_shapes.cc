// Exceptions leave functions that are inlined into the one that catches. Each holder has one shape.
//: path main 1
//: path main;in_a_loop 1
//: path main;in_a_loop;relay 100
//: path main;in_a_loop;relay;fail 100
//: path main;in_a_loop;recover 100
//: path main;then_inlined 1
//: path main;then_inlined;fail 1
//: path main;then_inlined;step 2
//: path main;then_inlined;step;work 2
//: path main;by_a_real_thrower 1
//: path main;by_a_real_thrower;checked 10
//: path main;by_a_real_thrower;checked;refuse 1
//: path main;by_a_real_thrower;work 1
//: path main;partly 1
//: path main;partly;attempt 1
//: path main;partly;attempt;relay 1
//: path main;partly;attempt;relay;fail 1
//: path main;partly;attempt;recover 1
//: path main;partly;attempt;step 1
//: path main;partly;attempt;step;work 1
//: path main;partly;work 1
//: path main;with_destructors 1
//: path main;with_destructors;guarded 1
//: path main;with_destructors;guarded;guarded_again 1
//: path main;with_destructors;guarded;guarded_again;fail 1
//: path main;with_destructors;guarded;guarded_again;release 2
//: path main;with_destructors;guarded;release 1
//: path main;with_destructors;release 1
//: path main;with_destructors;recover 1
//: path main;passing_through 1
//: path main;passing_through;guarded_again 1
//: path main;passing_through;guarded_again;fail 1
//: path main;passing_through;guarded_again;release 2
//: path main;passing_through;release 1
//: path main;thrown_again 1
//: path main;thrown_again;pass_on 1
//: path main;thrown_again;pass_on;fail 1
//: path main;thrown_again;pass_on;work 1
//: path main;thrown_again;recover 1
//: path main;by_cases 6
//: path main;by_cases;choose 6
//: path main;by_cases;choose;fail 4
//: path main;by_cases;choose;recover 2
//: path main;by_cases;choose;work 3
//: path main;by_cases;recover 2
//: path main;by_cases;work 5
//: path main;then_callback 1
//: path main;then_callback;fail 1
//: path main;then_callback;work 1
//: path main;fail 2
//: path main;recover 1
//: path main;work 50
#include "../program.h"

#define INLINED __attribute__((always_inline)) inline

static volatile int zero, sink;

NOINLINE static void work()
{
    sink = 1;
}
NOINLINE static void recover()
{
    sink = 2;
}
NOINLINE static void release()
{
    sink = 3;
}
NOINLINE static void refuse()
{
    throw 1;
}
INLINED static void fail()
{
    if (!zero)
        throw 1;
}
INLINED static void relay()
{
    fail();
}
INLINED static void step()
{
    work();
}

NOINLINE static void in_a_loop()
{
    for (int i = zero; i < 100; i++) {
        try {
            relay();
        } catch (int) {
            recover();
        }
    }
}

NOINLINE static void then_inlined()
{
    try {
        fail();
    } catch (int) {
    }
    step();
    step();
}

INLINED static void checked(int index)
{
    if (index == 9)
        refuse();
}

NOINLINE static void by_a_real_thrower()
{
    try {
        for (int i = zero; i < 10; i++)
            checked(i);
    } catch (int) {
    }
    work();
}

INLINED static void attempt()
{
    try {
        relay();
    } catch (int) {
        recover();
    }
    step();
}

NOINLINE static void partly()
{
    attempt();
    work();
}

struct guard {
    INLINED ~guard()
    {
        release();
    }
};

struct large_guard {
    NOINLINE ~large_guard()
    {
        release();
    }
};

INLINED static void guarded_again()
{
    guard first;
    large_guard second;
    fail();
}

INLINED static void guarded()
{
    large_guard own;
    guarded_again();
}

NOINLINE static void with_destructors()
{
    try {
        guard own;
        guarded();
    } catch (int) {
        recover();
    }
}

NOINLINE static void passing_through()
{
    guard own;
    guarded_again();
}

INLINED static void pass_on()
{
    try {
        fail();
    } catch (int) {
        work();
        throw;
    }
}

NOINLINE static void thrown_again()
{
    try {
        pass_on();
    } catch (int) {
        recover();
    }
}

// Both functions have a jump table, and the two are at different depths.
INLINED static void choose(int choice)
{
    switch (choice) {
    case 0:
        try {
            fail();
        } catch (int) {
            recover();
        }
        break;
    case 1:
        fail();
        break;
    case 2:
        work();
        break;
    case 3:
        try {
            fail();
        } catch (int) {
            work();
            recover();
        }
        break;
    case 4:
        sink = 4;
        break;
    case 5:
        work();
        fail();
        sink = 5;
    }
}

NOINLINE static void by_cases(int choice)
{
    try {
        choose(choice);
    } catch (int) {
        sink = 6;
    }
    switch (choice + zero) {
    case 0:
        work();
        break;
    case 1:
        recover();
        work();
        break;
    case 2:
        sink = 7;
        work();
        break;
    case 3:
        sink = 8;
        break;
    case 4:
        work();
        sink = 9;
        break;
    case 5:
        work();
        recover();
    }
}

PLAIN static void call_back()
{
    work();
    WORK();
}

NOINLINE static void then_callback()
{
    try {
        fail();
    } catch (int) {
    }
    call_back();
}

PLAIN static void without_hooks()
{
    try {
        fail();
    } catch (int) {
        recover();
    }
    WORK();
}

int main()
{
    in_a_loop();
    then_inlined();
    by_a_real_thrower();
    partly();
    with_destructors();
    try {
        passing_through();
    } catch (int) {
    }
    thrown_again();
    for (int i = zero; i < 6; i++)
        by_cases(i);
    then_callback();
    without_hooks();
    try {
        fail();
    } catch (int) {
    }
    for (int i = 0; i < 50; i++)
        work();
}
