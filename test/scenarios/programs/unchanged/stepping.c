// A signal comes at each instruction of some calls in turn: in gates, trampolines and hooks. The C
// library's backtrace must reach main from each, and the handler's call must find its place.
//: path main 1
//: path main;try_once 400
//: path main;try_once;outer 400
//: path main;try_once;outer;calls_at_once 400
//: path main;try_once;outer;calls_at_once;shortest 400
//: calls interruption 400
#include "../signals/stepping.h"

#include <execinfo.h>
#include <unistd.h>

__asm__(".text; .type calls_at_once, @function; calls_at_once: .cfi_startproc; push %rbx;"
        ".cfi_adjust_cfa_offset 8; call shortest; pop %rbx; .cfi_adjust_cfa_offset -8; ret;"
        ".cfi_endproc; .size calls_at_once, . - calls_at_once;"
        ".type shortest, @function; shortest: .cfi_startproc; mov %edi, %eax; ret; .cfi_endproc;"
        ".size shortest, . - shortest");
int calls_at_once(int value);

static void *volatile return_to_main;
static volatile int interruptions;

NOINLINE static void interruption(void)
{
    void *frames[32];
    int count = backtrace(frames, 32);
    while (count && frames[count - 1] != return_to_main)
        count--;
    CHECK(count);
    interruptions++;
}

static void interrupt(void)
{
    interruption();
}

NOINLINE static int outer(const char *text)
{
    static volatile int sink;
    for (int i = 0; i < 3; i++)
        sink += i;
    return calls_at_once(sink) + (int)strlen(text);
}

NOINLINE static void try_once(int steps)
{
    static const char *volatile text = "text";
    return_to_main = __builtin_return_address(0);
    int before = interruptions;
    interrupt_after(steps);
    KEEP(outer(text));
    while (interruptions == before)
        WORK();
}

int main(void)
{
    backtrace(&(void *){0}, 1);
    for (int steps = 1; steps <= 400; steps++)
        try_once(steps <= 200 ? steps : 200 + (steps - 200) * 4);
    return 0;
}
