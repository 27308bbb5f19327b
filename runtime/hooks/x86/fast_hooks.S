/* The hooks of -finstrument-functions, for the cases that make up nearly all events: a timed, a
 * counted or a paused call that passes the quick tests. They do what the C of fast_paths.h,
 * record/frames.h and record/this_thread.h does, in a quarter fewer instructions than compilers
 * manage. Read those first, since they explain the steps. Any other event goes on to hooks.c, with
 * the arguments and the stack as they came.
 *
 * rdi is the function, and rsi its call site. r8 leads to this_thread, r9 is the address of the
 * state word, and r10 its value. rcx is the top frame, and rdx the slot. */
#include "runtime/record/layout.h"
#include "runtime/hooks/x86/assembly.inc"

#ifdef _WIN32
/* Windows has too few scratch registers, so two more go to the home space. */
#define THIS_THREAD(field) field(%r8)
#define TO(target) .L##target

.macro open_hook
    mov %rdi, 8(%rsp)
    .seh_savereg %rdi, 8
    mov %rsi, 16(%rsp)
    .seh_savereg %rsi, 16
    .seh_endprologue
    mov _tls_index(%rip), %eax
    mov %gs:0x58, %r8
    mov (%r8, %rax, 8), %r8
    lea hook_state@secrel32(%r8), %r8
    mov %rcx, %rdi
    mov %rdx, %rsi
.endm

.macro close_hook last:vararg
    mov 8(%rsp), %rdi
    mov 16(%rsp), %rsi
    \last
.endm

.macro ways_out targets:vararg
    .irp target, \targets
.L\target:
    mov %edx, %r8d
    mov %rdi, %rcx
    mov %rsi, %rdx
    close_hook jmp \target
    .endr
.endm
#else
#include <features.h>

#define THIS_THREAD(field) %fs:field(%r8)
#define TO(target) target

/* glibc and musl need different models of thread-local storage, as thread_local.h explains. */
.macro open_hook
    BRANCH_TARGET
#ifdef __GLIBC__
    mov hook_state@gottpoff(%rip), %r8
#else
    lea hook_state@tlsdesc(%rip), %rax
    call *hook_state@tlscall(%rax)
    mov %rax, %r8
#endif
.endm

.macro close_hook last:vararg
    \last
.endm

.macro ways_out targets:vararg
.endm
#endif

#include "runtime/hooks/x86/stamp.inc"

.macro read_depth
    mov THIS_THREAD(OFFSET_STATE), %r9
    mov (%r9), %r10d
.endm

.macro read_state
    mov THIS_THREAD(OFFSET_STATE), %r9
    mov (%r9), %r10
.endm

.macro commit step, failed
    mov %r10, %rcx
    shr $32, %rcx
    cmp THIS_THREAD(OFFSET_SLOT_LIMIT), %ecx
    jns \failed
    and THIS_THREAD(OFFSET_BUFFER_MASK), %ecx
    mov THIS_THREAD(OFFSET_BUFFER), %r11
    mov $IS_VACANT, %rax
    cmpxchg %rdx, (%r11, %rcx, 8)
    jne \failed
    movabs $(1 << 32) + (\step), %rcx
    mov %r10, %rax
    add %rcx, %r10
    cmpxchg %r10, (%r9)
    jne \failed
    close_hook ret
.endm

/* A paused hook stores only the depth, and without a condition, which saves a fifth of its time. So
 * it has to look afterwards whether a handler has attached the thread meanwhile. */
.macro keep_depth step, overtaken
    add $\step, %r10d
    mov %r10d, (%r9)
    mov %r10d, %edx
    cmpl $0, THIS_THREAD(OFFSET_STACK_ONLY_LIMIT)
    je \overtaken
.endm

/* A paused hook stores no slot, so the state word does not show that a handler has used the new
 * frame meanwhile. The frame's stack pointer shows it, since that field was stored first. */
.macro keep step, failed
    keep_depth \step, TO(hook_enter_overtaken)
    add THIS_THREAD(OFFSET_FRAMES), %r10
    lea 8(%rsp), %r11
    cmp FRAME_SP(%r10), %r11
    jne TO(hook_fill_top_again)
    close_hook ret
.endm

/* Fills the new frame and makes the tests of top_is_parent. rdx holds the low bits of the slot. */
.macro enter limit, flags, failed, finish=commit
    mov %r10d, %ecx
    cmp THIS_THREAD(\limit), %ecx
    jae \failed
    add THIS_THREAD(OFFSET_FRAMES), %rcx
.ifc \finish, commit
    mov %rdi, %rax
    shl $16, %rax
    or %rax, %rdx
.endif
    lea 8(%rsp), %r11
    mov (%rsp), %eax
    mov %r11, FRAME_BYTES + FRAME_SP(%rcx)
    mov %rdi, FRAME_BYTES + FRAME_FUNCTION(%rcx)
    mov %rsi, FRAME_BYTES + FRAME_CALL_SITE(%rcx)
    mov %eax, FRAME_BYTES + FRAME_HOOK_SITE(%rcx)
    sub FRAME_SP(%rcx), %r11
    jne 1f

    cmp FRAME_CALL_SITE(%rcx), %rsi
    jne \failed
    mov %eax, %r11d
    sub %edi, %r11d
    sub FRAME_HOOK_SITE(%rcx), %eax
    dec %eax
    cmp %eax, %r11d
    jbe \failed
    movl $\flags | IS_INLINED, FRAME_BYTES + FRAME_FLAGS(%rcx)
    \finish FRAME_BYTES, \failed

    .p2align 4
1:  cmp $-NEAR_BYTES, %r11
    jb \failed
    neg %r11
    cmp (%rsp, %r11), %rsi
    jne \failed
    movl $\flags, FRAME_BYTES + FRAME_FLAGS(%rcx)
    \finish FRAME_BYTES, \failed
.endm

.macro check_exit failed
    cmp FRAME_FUNCTION(%rcx), %rdi
    jne \failed
    lea -FRAME_BYTES(%rcx), %rax
    cmp (%rsp), %rsi
    cmovne %rcx, %rax
    lea 8(%rsp), %r11
    cmp FRAME_SP(%rax), %r11
    jne \failed
.endm

    HOOKS_SECTION
begin trace_hook_enter
    open_hook
    mov THIS_THREAD(OFFSET_VARIANT), %eax
    cmp $IS_PLAIN, %eax
    jne .Lenter_counted
    read_state
    stamp TO(hook_enter_again)
    enter OFFSET_TOP_LIMIT, 0, TO(hook_enter_again)

    .p2align 5
.Lenter_counted:
    cmp $IS_SELECTIVE, %eax
    jne .Lenter_paused
    lea policy_untimed(%rip), %rdx
    mov %edi, %eax
    and $SHORTCUT_OFFSET_MASK, %eax
    cmp (%rdx, %rax), %rdi
    jne .Lsecond_shortcut
.Lis_untimed:
    read_state
    mov %r10d, %edx
    shr $3, %edx
    or $COUNTED_BITS, %edx
    enter OFFSET_COUNTED_LIMIT, IS_UNTIMED, TO(hook_enter_otherwise)

.Lsecond_shortcut:
    xor $8, %eax
    cmp (%rdx, %rax), %rdi
    je .Lis_untimed
    jmp TO(hook_enter_otherwise)

    .p2align 5
.Lenter_paused:
    cmp $IS_STACK_ONLY, %eax
    jne TO(hook_enter_otherwise)
    cmpb $TO_KEEP_STACKS, hook_mode_page(%rip)
    jne TO(hook_enter_otherwise)
    read_depth
    enter OFFSET_STACK_ONLY_LIMIT, 0, TO(hook_enter_again), keep
    ways_out hook_enter_again, hook_enter_otherwise, hook_enter_overtaken, hook_fill_top_again
end trace_hook_enter

begin trace_hook_exit
    open_hook
    mov THIS_THREAD(OFFSET_VARIANT), %eax
    cmp $IS_PLAIN, %eax
    jne .Lexit_counted
    read_state
    stamp TO(hook_exit_again)
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    check_exit TO(hook_exit_again)
    commit -FRAME_BYTES, TO(hook_exit_again)

    .p2align 5
.Lexit_counted:
    cmp $IS_SELECTIVE, %eax
    jne .Lexit_paused
    cmpb $0, hook_mode_page(%rip)
    je TO(hook_exit_otherwise)
    read_state
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    testb $IS_UNTIMED, FRAME_FLAGS(%rcx)
    je TO(hook_exit_otherwise)
    check_exit TO(hook_exit_otherwise)
    /* An untimed exit stores no slot, so it only lowers the depth. In the rare case that a handler
     * has changed the depth meanwhile, the subtraction is undone. */
    subq $FRAME_BYTES, (%r9)
    sub $FRAME_BYTES, %r10d
    mov (%r9), %rax
    cmp %eax, %r10d
    jne 1f
    close_hook ret
1:  addq $FRAME_BYTES, (%r9)
    jmp TO(hook_exit_otherwise)

    .p2align 5
.Lexit_paused:
    cmp $IS_STACK_ONLY, %eax
    jne TO(hook_exit_otherwise)
    cmpb $TO_KEEP_STACKS, hook_mode_page(%rip)
    jne TO(hook_exit_otherwise)
    read_depth
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    check_exit TO(hook_exit_again)
    keep_depth -FRAME_BYTES, TO(hook_exit_overtaken)
    close_hook ret
    ways_out hook_exit_again, hook_exit_otherwise, hook_exit_overtaken
end trace_hook_exit
