// A switch of stacks written by hand, with two kinds of first frame.
#ifndef SCENARIOS_BARE_SWITCH_H
#define SCENARIOS_BARE_SWITCH_H

#include "../program.h"

#include <sys/mman.h>

enum { STACK_BYTES = 64 << 10, SAVED_REGISTERS = 6, RBX = 4 };

void switch_stack(void **from, void *to);
void bare_trampoline(void);
void marked_trampoline(void);
__asm__(".text\n"
        "switch_stack:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
        "bare_trampoline:\n"
        "    call *%rbx; ud2\n"
        "marked_trampoline:\n"
        "    .cfi_startproc; .cfi_undefined rip\n"
        "    call *%rbx; ud2\n"
        "    .cfi_endproc\n");

SHARED char *map_stack(void)
{
    char *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(stack != MAP_FAILED);
    return stack;
}

SHARED void *prepare_stack(char *stack, void (*trampoline)(void), void (*body)(void))
{
    void (**saved)(void) = (void (**)(void))(stack + STACK_BYTES) - (SAVED_REGISTERS + 3);
    saved[RBX] = body;
    saved[SAVED_REGISTERS] = trampoline;
    return saved;
}

#endif
