/* The hooks that trampolines call. They keep every register and the flags, since code that was built
 * without hooks may rely on a function's leaving anything alone. */
#include "runtime/hooks/x86/assembly.inc"

#define FLAGS_AT 88
#define HOOK_FRAME_BYTES 104

.macro each_register action
    .set at, HOME_BYTES
    .irp register, rax, rcx, rdx, r8, r9, r10, r11
    \action \register
    .set at, at + 8
    .endr
.endm

.macro store register
    mov %\register, at(%rsp)
.endm

.macro load register
    mov at(%rsp), %\register
.endm

/* The system takes locks also on threads that have no thread-local storage yet, or no longer. */
.macro skip_if_null name
.ifc \name, patched_diverted
    test %r8, %r8
    jz 1f
.endif
.endm

.macro patched_hook name
begin hook_\name, 4
    open_frame HOOK_FRAME_BYTES
    each_register store
    lahf
    seto %al
    mov %eax, FLAGS_AT(%rsp)
    mov _tls_index(%rip), %eax
    mov %gs:0x58, %r8
    skip_if_null \name
    mov (%r8, %rax, 8), %r8
    skip_if_null \name
    mov entrance(%rip), %eax
    cmp entrance_own_start@secrel32(%r8), %eax
    jne 2f
1:  lea HOOK_FRAME_BYTES(%rsp), %rcx
    mov %rbp, %rdx
    call \name
    mov FLAGS_AT(%rsp), %eax
    add $0x7f, %al
    sahf
    each_register load
    lea HOOK_FRAME_BYTES(%rsp), %rsp
    ret
2:  call entrance_renew_thread
    jmp 1b
end hook_\name
.endm

/* In the order of enum hook_kind. */
#define KINDS enter, exit, jump, jump_to, returned, returned_and_called, calling, entered_and_called, \
    arguments, result, diverted

    .text
    .irp kind, KINDS
    patched_hook patched_\kind
    .endr

    CONSTANTS_SECTION
    .p2align 3
    .globl hooks_for_trampolines
hooks_for_trampolines:
    .irp kind, KINDS
    .quad hook_patched_\kind
    .endr

    .globl saved_register_words
saved_register_words:
    .byte 9, 7, 8, 0, 0, 0, 0, 0, 6, 5
