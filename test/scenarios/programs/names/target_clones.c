// GCC gives the hooks a PLT slot as the address of a function with several versions, and Clang the
// version itself.
//: plugins 1
//: libraries -L. -lplugin1 -Wl,-rpath,'$ORIGIN'
//: path main 1
//: path main;scale 7
//: path main;exported 3
//: path main;exported;hidden 3
#define VERSIONS __attribute__((target_clones("avx2", "sse4.2", "default")))

static volatile float sink;

#if PLUGIN
VERSIONS static void hidden(void)
{
    sink = sink * 3;
}

void exported(void)
{
    hidden();
}
#else
#include <signal.h>

void exported(void);
VERSIONS void scale(void);

VERSIONS void scale(void)
{
    sink = sink * 2;
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < 7; i++)
        scale();
    void (*volatile pointer)(void) = exported;
    for (int i = 0; i < 3; i++)
        pointer();
    return argc > 1 ? raise(SIGKILL) : 0;
}
#endif
