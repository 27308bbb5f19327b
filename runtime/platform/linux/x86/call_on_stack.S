/* machine_call_on_stack for x86-64. machine.h declares it. */
#include <cet.h>

    .text
    .globl machine_call_on_stack
    .hidden machine_call_on_stack
    .type machine_call_on_stack, @function
machine_call_on_stack:
    .cfi_startproc
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
    .cfi_endproc
    .size machine_call_on_stack, . - machine_call_on_stack

    .section .note.GNU-stack, "", @progbits
