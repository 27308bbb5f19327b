/* The hooks of GCC's -mfentry and -minstrument-return. They run before a function's prologue and after
 * its epilogue, so every register that a C function may change holds an argument or a result. The C
 * code behind them uses no vector register, and needs no aligned stack. */
#include <cet.h>

.macro bare_hook name, target
    .globl \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    _CET_ENDBR
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    lea 72(%rsp), %rdi
    mov %rbp, %rsi
    call \target
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

    .section trace_hooks, "ax", @progbits
    bare_hook trace_hook_bare_enter, hook_bare_enter
    bare_hook trace_hook_bare_exit, hook_bare_exit
    bare_hook hook_unannounced_bare_stub, hook_unannounced_bare_enter
    .hidden hook_unannounced_bare_stub

    .section .note.GNU-stack, "", @progbits
