// Each way in which two functions can come to share a call of the entry hook, written out, since no
// compiler can be made to choose one. A case calls the hooks for `noisy` or, given 1, for `kept`.
// Its exit hook is shared too. `alone` is as roundabout, but serves `noisy` only and must go.
//: environment TRACE_EXCLUDE=noisy
//: calls noisy 0
//: calls kept 800
#include "../program.h"

void noisy(void);
void kept(void);

void noisy(void)
{
    WORK();
}

void kept(void)
{
    KEEP(kept);
}

__asm__(".macro begin name\n"
        "    .text; .type \\name, @function\n"
        "\\name: .cfi_startproc\n"
        "    push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
        "    sub $16, %rsp; .cfi_def_cfa_offset 32\n"
        "    test %edi, %edi\n"
        ".endm\n"
        ".macro finish name\n"
        "    mov %rdi, %rbx; mov 24(%rsp), %rsi\n"
        "\\name\\()_call: call __cyg_profile_func_enter\n"
        "    mov %rbx, %rdi; mov 24(%rsp), %rsi; call __cyg_profile_func_exit\n"
        "    add $16, %rsp; pop %rbx; ret\n"
        "    .cfi_endproc; .size \\name, . - \\name\n"
        ".endm\n"

        "begin by_branch\n"
        "    lea kept(%rip), %rdi; jnz 1f; lea noisy(%rip), %rdi\n"
        "1:  finish by_branch\n"

        "begin by_condition\n"
        "    lea kept(%rip), %rdi; lea noisy(%rip), %rax; cmovz %rax, %rdi\n"
        "    finish by_condition\n"

        "begin by_spill\n"
        "    lea noisy(%rip), %rax; mov %rax, (%rsp); jz 1f\n"
        "    lea kept(%rip), %rax; push %rax; mov %rax, 8(%rsp); pop %rax\n"
        "1:  mov (%rsp), %rdi\n"
        "    finish by_spill\n"

        "begin by_vector\n"
        "    lea noisy(%rip), %rax; mov %rax, 8(%rsp); jz 1f\n"
        "    lea kept(%rip), %rax; movq %rax, %xmm0; punpcklqdq %xmm0, %xmm0\n"
        "    movups %xmm0, (%rsp)\n"
        "1:  mov 8(%rsp), %rdi\n"
        "    finish by_vector\n"

        "begin by_exchange\n"
        "    lea noisy(%rip), %rdi; lea kept(%rip), %rax; jz 1f; xchg %rax, %rdi\n"
        "1:  finish by_exchange\n"

        "begin by_table\n"
        "    mov %edi, %eax; lea kept(%rip), %rdi; lea 3f(%rip), %rdx\n"
        "    movslq (%rdx,%rax,4), %rax; add %rdx, %rax; jmp *%rax\n"
        "1:  lea noisy(%rip), %rdi\n"
        "2:  finish by_table\n"
        "    .section .rodata; .p2align 2\n"
        "3:  .long 1b - 3b, 2b - 3b\n"

        "begin by_label\n"
        "    lea 1f(%rip), %rax; lea 2f(%rip), %rdx; cmovnz %rdx, %rax\n"
        "    lea kept(%rip), %rdi; jmp *%rax\n"
        "1:  lea noisy(%rip), %rdi\n"
        "2:  finish by_label\n"

        "begin by_cold_part\n"
        "    jnz by_cold_part.cold; lea noisy(%rip), %rdi\n"
        "1:  finish by_cold_part\n"
        "    .section .text.unlikely; .type by_cold_part.cold, @function\n"
        "by_cold_part.cold: .cfi_startproc; .cfi_def_cfa_offset 32\n"
        "    lea kept(%rip), %rdi; jmp 1b\n"
        "    .cfi_endproc; .size by_cold_part.cold, . - by_cold_part.cold\n"

        "begin alone\n"
        "    lea noisy(%rip), %rax; mov %rax, 8(%rsp); jz 1f\n"
        "    push %rax; mov 16(%rsp), %rbx; pop %rdi; cmovs %rbx, %rdi; jmp 2f\n"
        "1:  mov 8(%rsp), %rdi\n"
        "2:  finish alone\n");

typedef void hooked(int is_kept);
hooked by_branch, by_condition, by_spill, by_vector, by_exchange, by_table, by_label, by_cold_part,
    alone;
extern const volatile unsigned char alone_call[];

int main(void)
{
    hooked *const cases[] = {by_branch,   by_condition, by_spill, by_vector,
                             by_exchange, by_table,     by_label, by_cold_part};
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            cases[i](round % 2);
        alone(round % 2);
    }
    puts(alone_call[0] == 0xe8 ? "stays" : "gone");
    return 0;
}
