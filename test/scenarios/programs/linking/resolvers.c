// Instrumented IFUNC resolvers run before the C library has started, and in a static program before
// there is thread-local storage.
//: path main 1
//: path main;portable 3
//: path main;scaled 1
#include "../program.h"

static void portable(void)
{
    WORK();
}

NOINLINE static void (*look_up(int version))(void)
{
    WORK();
    return version == 7 ? portable : NULL;
}

__attribute__((used)) static void (*choose(void))(void)
{
    volatile int version = 7;
    return look_up(version);
}

void step(void) __attribute__((ifunc("choose")));

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static int
scale(int value)
{
    return value * 2;
}

NOINLINE static int scaled(int value)
{
    return scale(value);
}

int main(int count, char **arguments)
{
    KEEP(arguments);
    for (int i = 0; i < 3; i++)
        step();
    return scaled(count) != 2;
}
