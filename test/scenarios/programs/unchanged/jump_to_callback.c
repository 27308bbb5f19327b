// A library's function ends with a jump to the program's callback.
//: plugins 1
//: libraries -L. -lplugin1 -Wl,-rpath,'$ORIGIN'
#if PLUGIN
__asm__(".text; .globl apply; .type apply, @function; apply: .cfi_startproc; jmp *%rdi;"
        ".cfi_endproc; .size apply, . - apply");
#else
#include "../program.h"

void apply(void (*function)(void));

static volatile int steps;

NOINLINE static void inner(void)
{
    steps++;
}

NOINLINE static void callback(void)
{
    inner();
    steps++;
}

int main(void)
{
    for (int i = 0; i < 3; i++) {
        apply(callback);
        inner();
    }
    return 0;
}
#endif
