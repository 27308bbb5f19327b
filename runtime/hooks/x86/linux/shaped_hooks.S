/* A hook for each shape of series, which does what untimed_hooks.inc does without a search, a loop or
 * a taken branch. A redirected call arrives with the last struct fused_site of its series in rax.
 * Whatever is not the common case goes on to the ordinary hook, with nothing changed.
 *
 * rdi is the function, and rsi its call site. r8 leads to this_thread, r9 is the address of the
 * state word, and r10 its value. rcx is the top frame, and r11 the function's stack pointer. */
#include <features.h>

#include "runtime/hooks/x86/assembly.inc"
#include "runtime/record/layout.h"

#define THIS_THREAD(field) %fs:field(%r8)

#include "runtime/hooks/x86/steps.inc"

/* Begins a restartable sequence. Only glibc registers threads for those. */
.macro open_shape failed, is_series=1
    .p2align 6
90: BRANCH_TARGET
#ifdef __GLIBC__
    mov hook_state@gottpoff(%rip), %r8
#else
    jmp \failed
#endif
    allow_restart %rdx
    cmpl $IS_SELECTIVE, THIS_THREAD(OFFSET_VARIANT)
    jne \failed
    mov hook_mode_page + PAGE_BEAT(%rip), %edx
.if \is_series
    or SITE_BAR(%rax), %edx
.endif
    cmp THIS_THREAD(OFFSET_BEAT), %edx
    jne \failed
    read_state
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    lea 8(%rsp), %r11
.endm

/* Commits the state in r10. The return address in edx goes to the frame that is now the top. */
.macro close_shape top, failed, restarted, is_entry=0
    mov %edx, (\top) * FRAME_BYTES + FRAME_LAST_SITE(%rcx)
    mov %r10, (%r9)
91: ret
    on_restart \failed, \is_entry, %rdx
    jmp \restarted
.endm

.macro check_caller
    mov FRAME_SP(%rcx), %rdx
    sub %r11, %rdx
    dec %rdx
    cmp $NEAR_BYTES, %rdx
    jae .Lseries_failed
    cmp 1(%rsp, %rdx), %rsi
    jne .Lseries_failed
.endm

.macro check_inlined closed
    cmp FRAME_SP(%rcx), %r11
    jne .Lseries_failed
    cmp FRAME_CALL_SITE(%rcx), %rsi
    jne .Lseries_failed
.if \closed == 0
    mov SITE_PARENT(%rax), %rdx
    cmp FRAME_FUNCTION(%rcx), %rdx
    jne .Lseries_failed
.endif
    .set .Li, 0
.rept \closed
    mov SITE_WORDS + 8 * .Li(%rax), %rdx
    cmp FRAME_FUNCTION - .Li * FRAME_BYTES(%rcx), %rdx
    jne .Lseries_failed
    testb $IS_UNTIMED, FRAME_FLAGS - .Li * FRAME_BYTES(%rcx)
    jz .Lseries_failed
    .set .Li, .Li + 1
.endr
.endm

/* New frames must not overwrite open ones, so the exits are committed first. Nothing can fail after
 * that, but the kernel may still restart the hook. */
.macro commit_exits_early closed
    cmp FRAME_SP - \closed * FRAME_BYTES(%rcx), %r11
    jne .Lseries_failed
    mov SITE_EARLY_SITE(%rax), %edx
    mov %edx, FRAME_LAST_SITE - \closed * FRAME_BYTES(%rcx)
    lea -\closed * FRAME_BYTES(%r10), %rdx
    mov %rdx, (%r9)
.endm

.macro open_frames closed, opened
    .set .Li, 0
.rept \opened
    .set .Lframe, (.Li + 1 - \closed) * FRAME_BYTES
    .set .Lwords, SITE_WORDS + 8 * (\closed + 1 + 2 * .Li)
    mov %r11, .Lframe + FRAME_SP(%rcx)
    mov .Lwords(%rax), %rdx
    mov %rdx, .Lframe + FRAME_FUNCTION(%rcx)
    mov %rsi, .Lframe + FRAME_CALL_SITE(%rcx)
    mov .Lwords + 8(%rax), %rdx
    mov %rdx, .Lframe + FRAME_HOOK_SITE(%rcx)
    .set .Li, .Li + 1
.endr
.endm

.macro list_shape
    .pushsection .data.rel.ro.shaped_hooks, "aw"
    .quad 90b
    .popsection
.endm

.macro series_with_entry begins_function, closed, opened
    open_shape .Lseries_failed
    cmp THIS_THREAD(OFFSET_COUNTED_LIMIT), %r10d
    jae .Lseries_failed
.if \begins_function
    check_caller
.else
    check_inlined \closed
.endif
    mov %r10, %rdx
    shr $32, %rdx
    cmp THIS_THREAD(OFFSET_SLOT_LIMIT), %edx
    jns .Lseries_failed
    and THIS_THREAD(OFFSET_BUFFER_MASK), %edx
    mov THIS_THREAD(OFFSET_BUFFER), %r8
    lea (%r8, %rdx, 8), %r8
.if \closed && \opened
    commit_exits_early \closed
    lea -\closed * FRAME_BYTES(%r10), %r10
.endif
    open_frames \closed, \opened
    mov %r10d, %edx
    shr $3, %edx
    add SITE_SLOT(%rax), %rdx
    mov %rdx, (%r8)
    add SITE_STEP(%rax), %r10
    mov SITE_SITE(%rax), %edx
    close_shape \opened-\closed, .Lseries_failed, .Lseries_restarted, is_entry=1
    list_shape
.endm

.macro series_of_exits closed
    open_shape .Lseries_failed
    check_inlined \closed
    sub $\closed * FRAME_BYTES, %r10
    mov SITE_SITE(%rax), %edx
    close_shape -\closed, .Lseries_failed, .Lseries_restarted
    list_shape
.endm

/* An exit that is in no series. One that is jumped to has already given up its machine frame. */
.macro lone_exit is_jump
    open_shape trace_hook_exit, is_series=0
    cmp FRAME_SP - \is_jump * FRAME_BYTES(%rcx), %r11
    jne trace_hook_exit
    cmp FRAME_FUNCTION(%rcx), %rdi
    jne trace_hook_exit
    testb $IS_UNTIMED, FRAME_FLAGS(%rcx)
    jz trace_hook_exit
    sub $FRAME_BYTES, %r10
    mov (%rsp), %edx
    close_shape -1, trace_hook_exit, hook_exit_restarted
    list_shape
.endm

.macro by_kind enter, exit
    cmpb $0, SITE_IS_EXIT(%rax)
    je \enter
    jmp \exit
.endm

.macro for_each_count limit, maker:vararg
.irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8
.if \count <= \limit
    \maker \count
.endif
.endr
.endm

.macro inlined_series closed
    for_each_count MOST_OPENED, series_with_entry 0, \closed,
.endm

/* The macros below fill this in, in the order of the members of struct shaped_hooks. */
    .section .data.rel.ro.shaped_hooks, "aw"
    .p2align 3
    shared shaped_hooks
    .quad trace_hook_enter, trace_hook_exit

    HOOKS_SECTION
    .hidden trace_hook_shaped
begin trace_hook_shaped
    lone_exit 0
    lone_exit 1
    for_each_count MOST_OPENED, series_with_entry 1, 0,
    for_each_count MOST_CLOSED, series_of_exits
    for_each_count MOST_CLOSED, inlined_series
.Lseries_failed:
    by_kind trace_hook_enter, trace_hook_exit
.Lseries_restarted:
    by_kind hook_enter_restarted, hook_exit_restarted
end trace_hook_shaped
