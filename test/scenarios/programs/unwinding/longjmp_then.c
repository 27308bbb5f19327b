// The first event after a longjmp out of an inlined function is no plain call.
//: path main 1
//: path main;fail 3
//: path main;on_signal 1
//: path main;zone 1
//: path main;zone;work 1
//: path main;zoned 1
//: path main;zoned;left_open 1
//: path main;zoned;left_open;fail 1
//: path main;work 2
//: environment TRACE_EXCLUDE=excluded
#include <setjmp.h>
#include <signal.h>
#include <trace/trace.h>

#include "../program.h"

#define INLINED __attribute__((always_inline)) inline

static jmp_buf place;
static volatile int zero, sink;

NOINLINE static void work(void)
{
    sink = 1;
}
static void on_signal(int number)
{
    sink = number;
}
INLINED static void fail(void)
{
    if (!zero)
        longjmp(place, 1);
}
INLINED static void excluded(void)
{
    work();
}
INLINED static void zoned(void)
{
    trace_zone_begin("left_open");
    fail();
    trace_zone_end();
}

int main(void)
{
    signal(SIGUSR1, on_signal);
    if (!setjmp(place))
        fail();
    raise(SIGUSR1);

    if (!setjmp(place))
        fail();
    trace_zone_begin("zone");
    work();
    trace_zone_end();

    if (!setjmp(place))
        fail();
    excluded();

    if (!setjmp(place))
        zoned();
    work();
}
