/* Counts a common untimed call in a restartable sequence, as fast_paths.h does it in C. For the hooks
 * that run while a function's return address is on top of its stack. They set CALL_SITE_AT to where
 * that address lies above their saved registers. */
#include <features.h>

#include "runtime/hooks/x86/assembly.inc"
#include "runtime/platform/x86/bare_call.h"
#include "runtime/record/layout.h"

#define THIS_THREAD(field) %fs:field(%r8)

#include "runtime/hooks/x86/steps.inc"

/* Fails unless the frame in rcx was entered with the stack pointer in r11, and is still there. */
.macro check_frame failed
    cmp FRAME_ENTRY_SP_LOW(%rcx), %r11d
    jne \failed
    mov %r11, %rax
    shr $32, %rax
    cmp FRAME_ENTRY_SP_HIGH(%rcx), %ax
    jne \failed
    testb $IS_MOVED, FRAME_FLAGS(%rcx)
    jz \failed
    mov (%r11), %rax
    cmp FRAME_CALL_SITE(%rcx), %rax
    jne \failed
.endm

/* Leaves in r11 where the caller's return address lies, by the cached rule of the call in rsi. */
.macro find_caller failed
    mov %rsi, %rdx
    shr $CACHED_RULE_ORDER, %rdx
    mov %esi, %eax
    xor %edx, %eax
    and $(1 << CACHED_RULE_ORDER) - 1, %eax
    shl $4, %eax
    lea unwind_rule_cache(%rip), %rcx
    mov (%rcx, %rax), %rax
    mov %rax, %rcx
    shr $CACHED_RULE_BITS, %rcx
    cmp %rcx, %rdx
    jne \failed
    mov %eax, %ecx
    and $15, %ecx
    lea CALL_SITE_AT + 8(%rsp), %r11
    cmp $IS_RULE_FROM_FP, %ecx
    cmove %rbp, %r11
    or $1, %ecx
    cmp $IS_RULE_FROM_FP, %ecx
    jne \failed
    shl $32 - CACHED_RULE_BITS, %eax
    sar $32 - CACHED_RULE_BITS + 4, %eax
    cltq
    lea -8(%r11, %rax, 8), %r11
.endm

/* Both leave the new state word in r10. The first needs the function in rdi. */
.macro count_enter failed
    find_untimed 1f
    jmp \failed
1:  mov CALL_SITE_AT(%rsp), %rsi
    read_state
    mov %r10d, %ecx
    cmp THIS_THREAD(OFFSET_COUNTED_LIMIT), %ecx
    jae \failed
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    lea CALL_SITE_AT + 8(%rsp), %r11
    cmp FRAME_SP(%rcx), %r11
    je 2f
    find_caller \failed
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    check_frame \failed
2:  lea BARE_CALL_BYTES(%rdi), %eax
    lea CALL_SITE_AT(%rsp), %r11
    mov %rdi, FRAME_BYTES + FRAME_FUNCTION(%rcx)
    mov %rsi, FRAME_BYTES + FRAME_CALL_SITE(%rcx)
    mov %eax, FRAME_BYTES + FRAME_HOOK_SITE(%rcx)
    mov %eax, FRAME_BYTES + FRAME_LAST_SITE(%rcx)
    mov %r11, FRAME_BYTES + FRAME_SP(%rcx)
    mov %r11d, FRAME_BYTES + FRAME_ENTRY_SP_LOW(%rcx)
    shr $32, %r11
    mov %r11w, FRAME_BYTES + FRAME_ENTRY_SP_HIGH(%rcx)
    movw $IS_MOVED | IS_UNTIMED, FRAME_BYTES + FRAME_FLAGS(%rcx)
    mov %r10d, %edx
    shr $3, %edx
    shl $16, %rdi
    lea COUNTED_BITS(%rdi, %rdx), %rdi
    find_slot \failed
    mov %rdi, (%r11)
    movabs $(1 << 32) + FRAME_BYTES, %rax
    add %rax, %r10
.endm

.macro count_exit failed
    read_state
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    testb $IS_UNTIMED, FRAME_FLAGS(%rcx)
    jz \failed
    lea CALL_SITE_AT(%rsp), %r11
    check_frame \failed
    sub $FRAME_BYTES, %r10
.endm

.macro save_scratch
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    save \register
    .endr
.endm

.macro restore_scratch
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    restore \register
    .endr
.endm

/* Runs the macro `count` and then `finish`, or falls through if the call cannot be counted here. */
.macro try_counting count, finish
#ifdef __GLIBC__
    mov hook_state@gottpoff(%rip), %r8
90: cmpl $IS_SELECTIVE, THIS_THREAD(OFFSET_VARIANT)
    jne 8f
    allow_restart 8f
    check_beat 8f
    \count 8f
    mov %r10, (%r9)
91: .cfi_remember_state
    \finish
    ret
    .cfi_restore_state
    on_restart
    rdtsc
    mov %eax, THIS_THREAD(OFFSET_RESTART_TICKS)
    mov %edx, THIS_THREAD(OFFSET_RESTART_TICKS + 4)
8:
#endif
.endm
