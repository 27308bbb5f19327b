/* The hooks of -finstrument-functions, for the cases that make up nearly all events: a timed, a
 * counted, a fused or a paused call that passes the quick tests. They do what the C of fast_paths.h,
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
#include "runtime/hooks/x86/steps.inc"

.macro read_depth
    mov THIS_THREAD(OFFSET_STATE), %r9
    mov (%r9), %r10d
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
.ifnc \finish, keep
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
    mov %eax, FRAME_BYTES + FRAME_LAST_SITE(%rcx)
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
    mov (%rsp), %eax
.endm

.macro leave_timed failed
    check_exit \failed
    testb $IS_SIGNAL, FRAME_FLAGS(%rcx)
    jnz \failed
    mov %eax, FRAME_LAST_SITE - FRAME_BYTES(%rcx)
.endm

/* Leaves in rdx the first struct fused_site in the bucket of this hook call, and in rax its return
 * address. The zero flag is set if the bucket is empty. */
.macro open_bucket
    mov (%rsp), %rax
    mov %eax, %ecx
    and $FUSED_BUCKET_MASK, %ecx
    lea fused_buckets(%rip), %rdx
    mov (%rdx, %rcx, 2), %rdx
    test %rdx, %rdx
.endm

/* Falls through if the rest of the bucket lacks this hook call. */
.macro search_bucket found
1:  cmp SITE_SITE(%rdx), %rax
    je \found
    mov SITE_NEXT(%rdx), %rdx
    test %rdx, %rdx
    jnz 1b
.endm

#include "runtime/hooks/x86/untimed_hooks.inc"

/* Other variants have to look at the table of fused sites too, once there is anything in it. */
.macro choose_seldom kind
.L\kind\()_seldom:
    open_bucket
    jz 2f
    search_bucket TO(hook_\kind\()_fused)
2:  cmpl $IS_STACK_ONLY, THIS_THREAD(OFFSET_VARIANT)
    jne TO(hook_\kind\()_otherwise)
    cmpb $TO_KEEP_STACKS, hook_mode_page(%rip)
    je .L\kind\()_paused
    jmp TO(hook_\kind\()_otherwise)
.endm

.macro choose_paused kind
    choose_seldom \kind
    .p2align 5
.L\kind\()_not_plain:
    cmpl $IS_STACK_ONLY, THIS_THREAD(OFFSET_VARIANT)
    jne .L\kind\()_seldom
    cmpw $TO_KEEP_STACKS, hook_mode_page(%rip)
    jne .L\kind\()_seldom
.L\kind\()_paused:
.endm

    HOOKS_SECTION
begin trace_hook_enter
    untimed_hook enter

    .p2align 5
.Lenter_plain:
    cmpl $IS_PLAIN, THIS_THREAD(OFFSET_VARIANT)
    jne .Lenter_not_plain
    read_state
    stamp TO(hook_enter_again)
    enter OFFSET_TOP_LIMIT, 0, TO(hook_enter_again)

    choose_paused enter
    read_depth
    enter OFFSET_STACK_ONLY_LIMIT, 0, TO(hook_enter_again), keep
    ways_out hook_enter_again, hook_enter_otherwise, hook_enter_fused, hook_enter_overtaken, \
        hook_fill_top_again
end trace_hook_enter

begin trace_hook_exit
    untimed_hook exit

    .p2align 5
.Lexit_plain:
    cmpl $IS_PLAIN, THIS_THREAD(OFFSET_VARIANT)
    jne .Lexit_not_plain
    read_state
    stamp TO(hook_exit_again)
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    leave_timed TO(hook_exit_again)
    commit -FRAME_BYTES, TO(hook_exit_again)

    choose_paused exit
    read_depth
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    leave_timed TO(hook_exit_again)
    keep_depth -FRAME_BYTES, TO(hook_exit_overtaken)
    close_hook ret
    ways_out hook_exit_again, hook_exit_otherwise, hook_exit_fused, hook_exit_overtaken
end trace_hook_exit
