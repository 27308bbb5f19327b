// Scopes at three depths of inlining have the same cleanup code, of which Clang keeps one copy.
//: path main 1
//: path main;with_catch 3
//: path main;with_catch;guard::~guard 3
//: path main;with_catch;inner 2
//: path main;with_catch;inner;guard::~guard 2
//: path main;with_catch;outer 1
//: path main;with_catch;outer;inner 1
//: path main;with_catch;outer;inner;guard::~guard 1
//: path main;with_catch;recover 3
//: path main;with_cleanup 3
//: path main;with_cleanup;guard::~guard 6
//: path main;with_cleanup;inner 2
//: path main;with_cleanup;inner;guard::~guard 2
//: path main;with_cleanup;outer 1
//: path main;with_cleanup;outer;inner 1
//: path main;with_cleanup;outer;inner;guard::~guard 1
//: path main;scopes 3
//: path main;scopes;guard::~guard 3
//: path main;scopes;inner 2
//: path main;scopes;inner;guard::~guard 2
//: path main;scopes;outer 1
//: path main;scopes;outer;inner 1
//: path main;scopes;outer;inner;guard::~guard 1
//: path main;recover 6
#include "../program.h"

#define INLINED __attribute__((always_inline)) inline

static volatile int steps_left, sink;

PLAIN static void step()
{
    steps_left = steps_left - 1;
    if (steps_left < 0)
        throw 1;
}

NOINLINE static void recover()
{
    sink = 1;
}

struct guard {
    NOINLINE ~guard()
    {
        sink = 2;
    }
};

INLINED static void inner()
{
    guard own;
    step();
}

INLINED static void outer()
{
    inner();
}

#define THREE_SCOPES                                                                               \
    {                                                                                              \
        guard own;                                                                                 \
        step();                                                                                    \
    }                                                                                              \
    inner();                                                                                       \
    outer()

NOINLINE static void scopes()
{
    THREE_SCOPES;
}

NOINLINE static void with_cleanup()
{
    guard last;
    THREE_SCOPES;
}

NOINLINE static void with_catch()
{
    try {
        THREE_SCOPES;
    } catch (int) {
        recover();
    }
}

int main()
{
    for (int steps = 0; steps < 3; steps++) {
        steps_left = steps;
        with_catch();
        steps_left = steps;
        try {
            with_cleanup();
        } catch (int) {
            recover();
        }
        steps_left = steps;
        try {
            scopes();
        } catch (int) {
            recover();
        }
    }
}
