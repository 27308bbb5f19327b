/* The hooks that trampolines call. They keep the flags too, since code that was built without hooks
 * may rely on a function's leaving anything alone. */
#include "runtime/hooks/x86/linux/bare_counting.inc"

/* Above the saved registers and flags lie the hook's return address, the trampoline's word, the red
 * zone, and the program's stack. */
.set SITE_AT, 80
.set STACK_AT, SITE_AT + 16 + 128

.macro count_patched_enter failed
    mov SITE_AT(%rsp), %rdi
    add SITE_AT + 8(%rsp), %rdi
    count_enter \failed
.endm

.macro count_patched_exit failed
    count_exit \failed
    testb $HAS_JUMPED, FRAME_FLAGS - FRAME_BYTES(%rcx)
    jnz \failed
.endm

.macro restore_all
    restore rax
    add $0x7f, %al
    sahf
    restore_scratch
.endm

.macro patched_hook name, count, call_site_at=STACK_AT, skipped=0
    .set CALL_SITE_AT, \call_site_at
    .hidden hook_\name
begin hook_\name, 4
    .cfi_adjust_cfa_offset \skipped
    BRANCH_TARGET
    save_scratch
    lahf
    seto %al
    save rax
.ifnb \count
    try_counting \count, restore_all
.endif
    lea SITE_AT(%rsp), %rdi
    mov %rbp, %rsi
    call \name
    restore_all
    ret
end hook_\name
    .pushsection .data.rel.ro.trampolines, "aw"
    .quad hook_\name
    .popsection
.endm

    .section .data.rel.ro.trampolines, "aw"
    .p2align 3
    .globl hooks_for_trampolines
    .hidden hooks_for_trampolines
hooks_for_trampolines:

/* In the order of enum hook_kind. */
    HOOKS_SECTION
    patched_hook patched_enter, count_patched_enter
    patched_hook patched_exit, count_patched_exit
    patched_hook patched_jump
    patched_hook patched_jump_to
    patched_hook patched_returned, count_patched_exit, STACK_AT-8
    patched_hook patched_returned_and_called
    patched_hook patched_calling
    patched_hook patched_entered_and_called
    patched_hook patched_arguments
    patched_hook patched_result
/* Exceptions pass through this one. They go straight on to the function's caller. */
    patched_hook patched_diverted, skipped=STACK_AT-SITE_AT

    .section .rodata
    .globl saved_register_words
    .hidden saved_register_words
saved_register_words:
    .byte 1, 3, 2, 0, 4, 5, 0, 0, 6, 7
