// A name as rustc writes it for a module called `cold`, and a slot of the PLT as mold writes it.
//: path main 1
//: path main;a..cold..b 1
//: path main;getppid 1
#include "../program.h"

__asm__(".text; .globl slot; slot: mov $0, %r11d; jmp *getppid@GOTPCREL(%rip)");

int slot(void), of_rust(void) __asm__("a..cold..b");

NOINLINE int of_rust(void)
{
    static volatile int number = 12;
    return number;
}

int main(void)
{
    CHECK(of_rust() == 12 && slot() >= 0);
    return 0;
}
