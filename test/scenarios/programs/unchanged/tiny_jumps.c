// Each kind of hook runs often enough for its function to be only counted. A long chain of tail
// jumps, a jump through a pointer and one into a library all end where they should.
//: environment TRACE_TINY_TIME=1ms
//: path main 1
//: path main;first 400000
//: path main;first;second 400000
//: path main;first;second;by_pointer 400000
//: path main;first;second;by_pointer;leaf 200000
//: path main;first;second;by_pointer;to_library 200000
//: path main;first;second;by_pointer;to_library;abs 200000
//: path main;calls_at_once 400000
//: path main;calls_at_once;leaf 400000
//: path main;calls_at_once;to_library 400000
//: path main;calls_at_once;to_library;abs 400000
//: calls countdown 4000000
//: calls abs 600000
//: range leaf untimed_calls 1 600000
//: other-paths-allowed
//: never countdown;first
//: never leaf;to_library
//: never to_library;leaf
#include "../program.h"

#define FUNCTION(name, code)                                                                       \
    __asm__(".text; .p2align 4; .globl " #name "; .type " #name ", @function; " #name              \
            ": .cfi_startproc;" code "; .cfi_endproc; .size " #name ", . - " #name "; .p2align 4")

FUNCTION(first, "lea 1(%rdi), %edi; lea 1(%rdi), %edi; jmp second");
FUNCTION(second, "lea 1(%rdi), %edi; lea 1(%rdi), %edi; jmp by_pointer");
FUNCTION(by_pointer, "lea 1(%rdi), %edi; lea 1(%rdi), %edi; jmp *%rsi");
FUNCTION(leaf, "lea 1000(%rdi), %eax; ret");
FUNCTION(to_library, "lea 1000(%rdi), %edi; jmp abs@plt");
FUNCTION(calls_at_once, "push %rbx; .cfi_adjust_cfa_offset 8; call leaf; call to_library;"
                        "pop %rbx; .cfi_adjust_cfa_offset -8; ret");
FUNCTION(countdown,
         "lea -1(%rdi), %eax; mov %eax, %edi; test %eax, %eax; jz 1f; jmp *%rsi; 1: ret");

typedef int step(int value);
step leaf, to_library, calls_at_once;
int first(int value, step *last), countdown(int left, void *self);

int main(void)
{
    for (int i = 0; i < 400000; i++) {
        CHECK(first(i, i % 2 ? leaf : to_library) == i + 1006);
        CHECK(calls_at_once(i) == i + 1000);
        CHECK(countdown(10, (void *)countdown) == 0);
    }
    return 0;
}
