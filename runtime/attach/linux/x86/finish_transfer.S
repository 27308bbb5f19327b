/* trace-ctl sends a thread here whose write or receive it has cut short by stopping it. The registers
 * are set for the rest of the transfer. On the stack lie the bytes done so far, the program's own
 * second and third argument, and the address after its system call. The code uses nothing else of
 * the runtime, so a thread may wait here through a detach. */
#include <cet.h>

#include "core/format/attach_block.h"

    .text
    .globl finish_transfer
    .hidden finish_transfer
    .type finish_transfer, @function
finish_transfer:
    .cfi_startproc
    .cfi_def_cfa_offset ATTACH_TRANSFER_FRAME_BYTES
    .cfi_offset %rip, 24 - ATTACH_TRANSFER_FRAME_BYTES
    syscall
    test %rax, %rax
    jns 1f
    xor %eax, %eax
1:  add (%rsp), %rax
    jmp 3f

/* A wait with a timeout goes on here, so that it keeps its end. The stack has the call's number in
 * the place of the count, and further the program's first, fourth and fifth argument. A socket is
 * first awaited by ppoll, and the last word is the result if that runs out of time. */
    .org finish_transfer + ATTACH_AWAIT_SOCKET_AT
    syscall
    mov %rax, %rcx
    mov (%rsp), %rax
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    mov 32(%rsp), %rdi
    mov 40(%rsp), %r10
    test %rcx, %rcx
    jg 2f
    mov %rcx, %rax
    cmovz 56(%rsp), %rax
    jmp 3f
    .org finish_transfer + ATTACH_FINISH_WAIT_AT
2:  syscall
    mov 40(%rsp), %r10
    mov 48(%rsp), %r8

3:  mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    mov 24(%rsp), %rcx
    lea ATTACH_TRANSFER_FRAME_BYTES(%rsp), %rsp
    .cfi_def_cfa_offset 0
    .cfi_register %rip, %rcx
    jmp *%rcx
    .cfi_endproc
    .size finish_transfer, . - finish_transfer

/* The hook of a watched function returns here if its trampoline has gone. */
    .globl leave_diversion
    .hidden leave_diversion
    .type leave_diversion, @function
    .cfi_startproc
    .cfi_def_cfa_offset 8 + 128 + 8
    nop
leave_diversion:
    lea 8 + 128(%rsp), %rsp
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size leave_diversion, . - leave_diversion

    .section .note.GNU-stack, "", @progbits
