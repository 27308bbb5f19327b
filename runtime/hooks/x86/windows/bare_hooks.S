/* _penter and _pexit. They may be called anywhere in a function, with any register and flag in use
 * and the stack not aligned.
 *
 * There are three paths. A timed call from a known site is recorded here, as fast_paths.h does it
 * but with plain stores, since Windows has no signal handler that could interrupt it. The second
 * path is C that uses no vector register and no string instruction. Only the third takes the time
 * to save everything.
 *
 * r8 leads to this_thread, and r9 is the hook's return address. r10 points at the function's return
 * address, and r11 at the state word. rcx is the top frame, and rdx the slot. */
#include "runtime/record/layout.h"
#include "runtime/platform/x86/bare_call.h"
#include "runtime/hooks/x86/saved_registers.inc"

#define THIS_THREAD(field) hook_state@secrel32 + field(%r8)

#include "runtime/hooks/x86/stamp.inc"

/* Leaves in eax how far below r10 the function makes its calls. */
.macro stamp_and_find_frame failed
    mov _tls_index(%rip), %eax
    mov %gs:0x58, %r8
    mov (%r8, %rax, 8), %r8
    cmpl $IS_PLAIN, THIS_THREAD(OFFSET_VARIANT)
    jne \failed
    stamp \failed

    mov HOOK_FRAME_BYTES(%rsp), %r9
    mov %r9d, %eax
    and $(1 << BARE_SITE_ORDER) - 1, %eax
    lea hook_bare_sites(%rip), %rcx
    mov (%rcx, %rax, 8), %rax
    mov %r9, %rcx
    shr $BARE_SITE_ORDER, %rcx
    cmp %ecx, %eax
    jne \failed
    shr $32, %rax
    movzwl %ax, %r10d
    lea HOOK_FRAME_BYTES(%rsp, %r10), %r10
    shr $16, %eax
    mov THIS_THREAD(OFFSET_STATE), %r11
    mov (%r11), %ecx
.endm

.macro commit step, failed
    mov 4(%r11), %ecx
    cmp THIS_THREAD(OFFSET_SLOT_LIMIT), %ecx
    jns \failed
    and THIS_THREAD(OFFSET_BUFFER_MASK), %ecx
    mov THIS_THREAD(OFFSET_BUFFER), %rax
    mov %rdx, (%rax, %rcx, 8)
    movabs $(1 << 32) + (\step), %rax
    add %rax, (%r11)
.endm

/* Leaves in eax the flags of a bare hook's frame, and the member that follows them. */
.macro flags_and_high_sp
    mov %r10, %rax
    shr $32, %rax
    shl $16, %eax
    or $IS_MOVED, %eax
.endm

.macro record_entry failed
    cmp THIS_THREAD(OFFSET_TOP_LIMIT), %ecx
    jae \failed
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    neg %rax
    add %r10, %rax
    mov %rax, FRAME_BYTES + FRAME_SP(%rcx)
    mov %r10d, FRAME_BYTES + FRAME_ENTRY_SP_LOW(%rcx)
    lea 8(%r10), %rax
    cmp FRAME_SP(%rcx), %rax
    jne \failed
    lea -BARE_CALL_BYTES(%r9), %rax
    mov %rax, FRAME_BYTES + FRAME_FUNCTION(%rcx)
    shl $16, %rax
    or %rax, %rdx
    mov (%r10), %rax
    mov %rax, FRAME_BYTES + FRAME_CALL_SITE(%rcx)
    mov %r9d, FRAME_BYTES + FRAME_HOOK_SITE(%rcx)
    mov %r9d, FRAME_BYTES + FRAME_LAST_SITE(%rcx)
    flags_and_high_sp
    mov %eax, FRAME_BYTES + FRAME_FLAGS(%rcx)
    commit FRAME_BYTES, \failed
.endm

.macro record_exit failed
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    cmp FRAME_ENTRY_SP_LOW(%rcx), %r10d
    jne \failed
    mov (%r10), %rax
    cmp FRAME_CALL_SITE(%rcx), %rax
    jne \failed
    flags_and_high_sp
    cmp %eax, FRAME_FLAGS(%rcx)
    jne \failed
    commit -FRAME_BYTES, \failed
.endm

.macro bare_hook name, record, quickly, is_exit
begin \name
    save_registers 1
    stamp_and_find_frame 2f
    \record 2f
1:  restore_and_return 1
2:  call_c \quickly
    test %al, %al
    jnz 1b
    mov $\is_exit, %r8d
    call_c hook_bare_aligned
    jmp 1b
end \name
.endm

    .text
    bare_hook trace_hook_bare_enter, record_entry, hook_bare_enter_quickly, 0
    bare_hook trace_hook_bare_exit, record_exit, hook_bare_exit_quickly, 1

.macro aligning name, function
begin \name
    save rbp
    pushfq
    .seh_stackalloc 8
    mov %rsp, %rbp
    .seh_setframe %rbp, 0
    .seh_endprologue
    cld
    and $-16, %rsp
    sub $HOME_BYTES, %rsp
    call \function
    mov %rbp, %rsp
    popfq
    restore rbp
    ret
end \name
.endm

    aligning hook_bare_aligned, hook_bare_slowly
    aligning patched_slowly, patched_aligned
