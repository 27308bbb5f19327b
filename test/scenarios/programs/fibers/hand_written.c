// A switch and a trampoline without unwind tables. Each fiber's stack is unmapped while its frames
// are still open.
//: path main 1
//: path main;work 4
//: path body 4
//: path body;work 4
#include "../program.h"

#include <sys/mman.h>

enum { FIBERS = 4, STACK_BYTES = 64 << 10, SAVED_REGISTERS = 6, RBX = 4 };

void switch_stack(void **from, void *to);
void trampoline(void);
__asm__(".text\n"
        "switch_stack:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
        "trampoline:\n"
        "    call *%rbx; ud2\n");

static void *scheduler, *finished;

NOINLINE static void work(void)
{
    WORK();
}

NOINLINE static void body(void)
{
    work();
    switch_stack(&finished, scheduler);
}

int main(void)
{
    char *stacks[FIBERS];
    for (int i = 0; i < FIBERS; i++)
        stacks[i] =
            mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < FIBERS; i++) {
        CHECK(stacks[i] != MAP_FAILED);
        void (**saved)(void) = (void (**)(void))(stacks[i] + STACK_BYTES) - (SAVED_REGISTERS + 3);
        saved[RBX] = body;
        saved[SAVED_REGISTERS] = trampoline;
        switch_stack(&scheduler, saved);
        work();
        CHECK(munmap(stacks[i], STACK_BYTES) == 0);
    }
    return 0;
}
