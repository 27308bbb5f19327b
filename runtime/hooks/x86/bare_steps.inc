/* Records the common events of hooks that know where a function's return address lies, as
 * fast_paths.h and patched_calls.c do in C. Read those first, since they explain the steps.
 *
 * A hook has two restartable sequences, like that of untimed_hooks.inc. The first serves a thread
 * that counts, and the second has the timed calls. Each ends in one plain store of the state word.
 * Whatever fails their tests goes on to C.
 *
 * r8 leads to this_thread, r10 is the state word, and rcx the top frame. r11 is where the
 * function's return address lies, and r9 is that address. */
#include "runtime/hooks/x86/saved_registers.inc"
#include "runtime/platform/x86/bare_call.h"
#include "runtime/record/layout.h"

#ifdef _WIN32
#define THIS_THREAD(field) hook_state@secrel32 + field(%r8)
#define HAS_SEQUENCES 1
#else
#include <features.h>
#define THIS_THREAD(field) %fs:field(%r8)
#ifdef __GLIBC__
#define HAS_SEQUENCES 1
#else
#define HAS_SEQUENCES 0
#endif
#endif

#include "runtime/hooks/x86/stamp.inc"
#include "runtime/hooks/x86/steps.inc"

#define SITE_AT HOOK_FRAME_BYTES
#define TICKS_AT (FLAGS_AT + 4)

/* A cached rule has its tag and all but one bit of its kind here. */
#define NOT_OF_PLAIN_RULE (14 - (1 << CACHED_RULE_BITS))

/* The labels that the macros below lead to. */
#define RETURNS 70
#define TO_TIME 71
#define TO_C 72
#define AGAIN 73
#define LABEL(number, direction) LABEL_OF(number, direction)
#define LABEL_OF(number, direction) number##direction
#define FAILED LABEL(TO_C, f)

.macro check_entry_sp register, low, failed
    cmp FRAME_ENTRY_SP_LOW(%rcx), %\low
    jne \failed
    mov %\register, %rax
    shr $32, %rax
    cmp FRAME_ENTRY_SP_HIGH(%rcx), %ax
    jne \failed
.endm

.macro check_flags mask, wanted, failed
    movzwl FRAME_FLAGS(%rcx), %eax
    and $\mask, %eax
    cmp $\wanted, %eax
    jne \failed
.endm

/* Fails unless the top frame is the function's own. Its flags are left to the caller. */
.macro check_place failed
    cmp FRAME_CALL_SITE(%rcx), %r9
    jne \failed
    check_entry_sp r11, r11d, \failed
.endm

/* Fails unless the top frame has made the call, going by the cached rule of the return address. */
.macro check_caller fp, found
    lea 8(%r11), %rax
    cmp FRAME_SP(%rcx), %rax
    je \found
    mov %r9, %rdx
    shr $CACHED_RULE_ORDER, %rdx
    mov %r9d, %eax
    xor %edx, %eax
    and $(1 << CACHED_RULE_ORDER) - 1, %eax
    shl $4, %eax
    add .Lrule_cache(%rip), %rax
    shl $CACHED_RULE_BITS, %rdx
    or $IS_RULE_FROM_FP - 1, %rdx
    xor (%rax), %rdx
    test $NOT_OF_PLAIN_RULE, %rdx
    jz 6f
    xor (%rax), %rdx
    xor $16, %rax
    xor (%rax), %rdx
    test $NOT_OF_PLAIN_RULE, %rdx
    jnz FAILED
6:  lea 8(%r11), %rax
    test $1, %dl
    cmovnz \fp, %rax
    shl $32 - CACHED_RULE_BITS, %edx
    sar $32 - CACHED_RULE_BITS + 4, %edx
    movslq %edx, %rdx
    lea -8(%rax, %rdx, 8), %rdx
    check_entry_sp rdx, edx, FAILED
    testb $IS_MOVED, FRAME_FLAGS(%rcx)
    jz FAILED
    mov (%rdx), %rax
    cmp FRAME_CALL_SITE(%rcx), %rax
    jne FAILED
.endm

/* A timed slot has to come after one with the depth, if the thread counts. */
.macro put_timed
    cmpb $0, THIS_THREAD(OFFSET_IS_COUNTING)
    je 1f
    depth_slot %r9, %r9d
    put_slot %r9
1:  put_slot %rdx
.endm

.macro put_slot slot
    find_slot FAILED
    mov \slot, (%r11)
    add .Lone_slot(%rip), %r10
.endm

/* The macro `function` loads the function into a register, and `place` sets r11 and r9. The stamp or
 * the beat is checked before any store, since a forked child must not touch its parent's frames. */
.macro record_entry is_timed, function, place, fp=%rbp
.if \is_timed
    stamp FAILED
    mov %edx, TICKS_AT(%rsp)
    cmp THIS_THREAD(OFFSET_TOP_LIMIT), %r10d
.else
    \function %r9
    find_untimed 1f, %r9, %r9d
    jmp LABEL(TO_TIME, f)
1:  check_beat FAILED
    cmp THIS_THREAD(OFFSET_COUNTED_LIMIT), %r10d
.endif
    jae FAILED
    \place
    testb $HAS_JUMPED, FRAME_FLAGS(%rcx)
    jz 1f
    check_flags IS_UNWATCHED, 0, FAILED
    check_place 1f
    jmp 2f
1:  check_caller \fp, 2f
2:  mov %r9, FRAME_BYTES + FRAME_CALL_SITE(%rcx)
    \function %r9
    lea BARE_CALL_BYTES(%r9), %eax
    mov %r9, FRAME_BYTES + FRAME_FUNCTION(%rcx)
    mov %eax, FRAME_BYTES + FRAME_HOOK_SITE(%rcx)
    mov %eax, FRAME_BYTES + FRAME_LAST_SITE(%rcx)
    mov %r11, FRAME_BYTES + FRAME_SP(%rcx)
    mov %r11d, FRAME_BYTES + FRAME_ENTRY_SP_LOW(%rcx)
    shr $32, %r11
    mov %r11w, FRAME_BYTES + FRAME_ENTRY_SP_HIGH(%rcx)
    movw $IS_MOVED | IS_UNTIMED * (1 - \is_timed), FRAME_BYTES + FRAME_FLAGS(%rcx)
    shl $16, %r9
.if \is_timed
    mov TICKS_AT(%rsp), %edx
    or %r9, %rdx
    put_timed
.else
    mov %r10d, %edx
    shr $3, %edx
    lea COUNTED_BITS(%r9, %rdx), %rdx
    put_slot %rdx
.endif
    add $FRAME_BYTES, %r10
.endm

.macro close_top is_timed
.if \is_timed
    check_flags IS_MOVED|IS_ZONE|IS_SIGNAL|IS_UNTIMED, IS_MOVED, FAILED
    stamp FAILED
    put_timed
.else
    check_beat FAILED
    check_flags IS_MOVED|IS_UNTIMED, IS_MOVED|IS_UNTIMED, LABEL(TO_TIME, f)
.endif
    sub $FRAME_BYTES, %r10
.endm

.macro record_exit is_timed, place
    \place
    check_place FAILED
    close_top \is_timed
.endm

/* The frames that have jumped to the one just closed end with it. */
.macro follow_jumps place
    testb $HAS_JUMPED, FRAME_FLAGS - FRAME_BYTES(%rcx)
    jz 1f
    sub $FRAME_BYTES, %rcx
    \place
    check_place 1f
    jmp LABEL(AGAIN, b)
1:
.endm

/* A fence waits for the program's work, so it lies where no cost sample sees it. */
.macro sequence is_timed, steps, arguments:vararg
    .set .Lcounts_entry, 0
.ifc \steps, record_entry
    .set .Lcounts_entry, 1 - \is_timed
.endif
.if \is_timed
    cmpl $0, THIS_THREAD(OFFSET_FENCE_TICKS)
    je 90f
    cmpl $0, THIS_THREAD(OFFSET_TRIAL_FENCES)
    je 1f
    timed_fence
    jmp 90f
1:  lfence
.endif
90:
#ifndef _WIN32
    allow_restart
#endif
.if \is_timed
    mov THIS_THREAD(OFFSET_VARIANT), %eax
    sub $IS_PLAIN, %eax
    cmp $IS_SELECTIVE - IS_PLAIN, %eax
    ja FAILED
    cmpl $0, THIS_THREAD(OFFSET_TIMES_IN_C)
    jne FAILED
.else
    cmpl $IS_SELECTIVE, THIS_THREAD(OFFSET_VARIANT)
    jne LABEL(TO_TIME, f)
.endif
    mov THIS_THREAD(OFFSET_STATE), %rax
    mov (%rax), %r10
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    \steps \is_timed, \arguments
    mov THIS_THREAD(OFFSET_STATE), %rax
    mov %r10, (%rax)
91:
.endm

/* The cost samples learn from this that the hook was interrupted. */
.macro note_restart
#ifndef _WIN32
    on_restart FAILED, .Lcounts_entry
    rdtsc
    mov %eax, THIS_THREAD(OFFSET_RESTART_TICKS)
    mov %edx, THIS_THREAD(OFFSET_RESTART_TICKS + 4)
    jmp FAILED
#endif
.endm

/* Returns from the hook, or falls through to where it calls C. `after` follows each commit. */
.macro try_sequences keeps_flags, after, steps:vararg
.if HAS_SEQUENCES
#ifndef _WIN32
    mov hook_state@gottpoff(%rip), %r8
#endif
AGAIN:
    .irp is_timed, 0, 1
    sequence \is_timed, \steps
    \after
RETURNS:
    restore_and_return \keeps_flags
    note_restart
TO_TIME:
    .endr
TO_C:
.endif
.endm

    CONSTANTS_SECTION
    .p2align 3
.Lrule_cache:
    .quad unwind_rule_cache
.Lone_slot:
    .quad 1 << 32
