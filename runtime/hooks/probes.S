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

.macro call_hook hook, function
    lea \function(%rip), %rdi
    mov 24(%rsp), %rsi
    call \hook
.endm

.macro hooked_probe name
begin \name
    save rbx
    save r12
    save r13
    mov %rdi, %rbx
    mov %rsi, %r12
    call_hook .Lenter, \name
    work %rbx, %r12
    call_hook .Lexit, \name
    mov %rbx, %rax
    restore r13
    restore r12
    restore rbx
    ret
end \name
.endm

/* The hook names it by the address of the call, so nothing may come before that. */
.macro bare_probe name
begin \name
    call .Lbare_enter
    work %rdi, %rsi
    call .Lbare_exit
    ret
end \name
.endm

    .text
begin probe_plain
    work %rdi, %rsi
    ret
end probe_plain

    hooked_probe probe_timed
    hooked_probe probe_untimed
    bare_probe probe_bare_timed
    bare_probe probe_bare_untimed

/* (probe, steps, calls, where to store the stack pointer that it calls from) */
begin probe_repeat
    save rbx
    save r12
    save r13
    mov %rsp, (%rcx)
    mov %rdi, %r13
    mov %rsi, %r12
    mov %rdx, %rbx
    mov $3, %eax
    jmp 2f
1:  mov %rax, %rdi
    mov %r12, %rsi
    notrack call *%r13
2:  dec %rbx
    jns 1b
    restore r13
    restore r12
    restore rbx
    ret
end probe_repeat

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
