/* Functions for measuring the hooks, as a compiler would instrument them, reached as a module's hooks
 * are through link/anchor.S. Each takes a value and a number of steps of arithmetic on it. */
#include <cet.h>

.macro begin name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 6
\name:
    .cfi_startproc
    _CET_ENDBR
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro save register
    push %\register
    .cfi_adjust_cfa_offset 8
.endm

.macro restore register
    pop %\register
    .cfi_adjust_cfa_offset -8
.endm

.macro work value, steps
    test \steps, \steps
    jz 2f
1:  imul \value, \value
    inc \value
    dec \steps
    jnz 1b
2:  mov \value, %rax
.endm

.macro call_hook hook
    lea probe_hooked(%rip), %rdi
    mov 24(%rsp), %rsi
    call \hook
.endm

    .text
begin probe_plain
    work %rdi, %rsi
    ret
end probe_plain

begin probe_hooked
    save rbx
    save r12
    save r13
    mov %rdi, %rbx
    mov %rsi, %r12
    call_hook .Lenter
    work %rbx, %r12
    call_hook .Lexit
    mov %rbx, %rax
    restore r13
    restore r12
    restore rbx
    ret
end probe_hooked

begin probe_bare
    call .Lbare_enter
    .globl probe_bare_site
    .hidden probe_bare_site
probe_bare_site:
    work %rdi, %rsi
    call .Lbare_exit
    ret
end probe_bare

    .irp hook, enter, exit, bare_enter, bare_exit
    .p2align 4
.L\hook:
    jmp *.L\hook\()_address(%rip)
    .pushsection .data.rel.ro, "aw"
    .p2align 3
.L\hook\()_address:
    .quad trace_hook_\hook
    .popsection
    .endr

    .section .note.GNU-stack, "", @progbits
