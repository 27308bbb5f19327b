// Functions of .preinit_array run before the constructors of all libraries, the C library's too.
//: environment TRACE_EXCLUDE=left_out
//: path early 1
//: path early;work 2
//: path main 1
//: path main;work 1
//: calls left_out 0
#include "../program.h"

NOINLINE static void work(void)
{
    WORK();
}

NOINLINE static void left_out(void)
{
    work();
}

static void early(void)
{
    left_out();
    work();
}

__attribute__((used, section(".preinit_array"))) static void (*const early_entry)(void) = early;

int main(void)
{
    left_out();
    return 0;
}
