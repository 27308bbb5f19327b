/* A thread comes here, with signals blocked, only if trace-ctl was killed while it changed the code.
 * On the stack lie the address of the attach_tear, the program's signal mask, and the place to go
 * on at. The thread waits until the code is whole, but not for ever, since it may hold a lock that
 * the writer needs. */
#include <cet.h>
#include <sys/syscall.h>

#define FUTEX_WAIT_PRIVATE 128
#define SIG_SETMASK 2
#define SAVED_BYTES 64

    .section .rodata
patience:
    .quad 10, 0

    .text
    .globl await_mending
    .hidden await_mending
    .type await_mending, @function
await_mending:
    pushfq
    .irp name, rax, rcx, rdx, rsi, rdi, r10, r11
    push %\name
    .endr
    mov SAVED_BYTES(%rsp), %rdi
    mov (%rdi), %edx
    test %edx, %edx
    jz 1f
    movl $1, 4(%rdi)
    mov $SYS_futex, %eax
    mov $FUTEX_WAIT_PRIVATE, %esi
    lea patience(%rip), %r10
    syscall
1:  mov $SYS_rt_sigprocmask, %eax
    mov $SIG_SETMASK, %edi
    lea SAVED_BYTES + 8(%rsp), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
    .irp name, r11, r10, rdi, rsi, rdx, rcx, rax
    pop %\name
    .endr
    popfq
    lea 16(%rsp), %rsp
    ret $128
    .size await_mending, . - await_mending

    .section .note.GNU-stack, "", @progbits
