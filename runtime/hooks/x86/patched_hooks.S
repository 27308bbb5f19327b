/* The hooks that trampolines call. They keep every register and the flags, since code that was built
 * without hooks may rely on a function's leaving anything alone. */
#include "runtime/hooks/x86/bare_steps.inc"

/* Above the hook's return address lie the trampoline's word, the red zone, and the program's stack. */
#define WORD_AT (SITE_AT + 8)
#define STACK_AT (SITE_AT + 16 + 128)

.macro named register
    mov SITE_AT(%rsp), \register
    add WORD_AT(%rsp), \register
.endm

.macro at_top
    lea STACK_AT(%rsp), %r11
    mov (%r11), %r9
.endm

.macro after_return
    lea STACK_AT - 8(%rsp), %r11
    named %r9
.endm

.macro after_next_call
    lea STACK_AT(%rsp), %r11
    named %r9
.endm

/* This also leaves the caller's frame pointer in the spare word. */
.macro after_pushes
    mov SITE_AT(%rsp), %rdx
    mov FIRST_NUMBER(%rdx), %eax
    lea STACK_AT(%rsp, %rax), %r11
    mov %rbp, %rax
    cmpl $0, SECOND_NUMBER(%rdx)
    cmovne -8(%r11), %rax
    mov %rax, SPARE_AT(%rsp)
    mov (%r11), %r9
.endm

/* Most calls leave no frame open. A branch may lead here too, which leaves no return address. */
.macro record_return is_timed, place, may_be_branch
    \place
    check_place 3f
    jmp 4f
3:
.if \may_be_branch
    cmp (%r11), %r9
    jne LABEL(RETURNS, f)
.endif
    check_caller %rbp, LABEL(RETURNS, f)
    jmp LABEL(RETURNS, f)
4:  close_top \is_timed
.endm

/* trampolines_watch of r9. */
.macro find_watched found
    lea trampolines_first - TRAMPOLINES_NEXT(%rip), %rdx
1:  mov TRAMPOLINES_NEXT(%rdx), %rdx
    test %rdx, %rdx
    jz 2f
    mov %r9, %rax
    sub TRAMPOLINES_CODE(%rdx), %rax
    cmp TRAMPOLINES_CODE_BYTES(%rdx), %rax
    jae 1b
    cmpb $0, TRAMPOLINES_IS_CURRENT(%rdx)
    je 1b
    mov TRAMPOLINES_WATCHED(%rdx), %rdx
    mov %rax, %r9
    shr $3, %r9
    movzbl (%rdx, %r9), %edx
    and $7, %eax
    bt %eax, %edx
    jc \found
2:
.endm

.macro direct_target
    cmpq $IS_TO_HOOKED, WORD_AT(%rsp)
    je 4f
    jb 3f
    named %r9
.endm

.macro indirect_target
    mov WORD_AT(%rsp), %r9
.endm

.macro record_jump is_timed, target
    cmpb $IS_FORKED, hook_mode_page(%rip)
    je FAILED
    at_top
    check_place FAILED
    check_flags IS_MOVED|IS_ZONE, IS_MOVED, FAILED
    \target
    find_watched 4f
3:  mov (%r11), %r9
    find_watched 4f
    jmp FAILED
4:  mov %rcx, %rax
    .rept MOST_IN_CHAIN - 1
    sub $FRAME_BYTES, %rax
    testb $HAS_JUMPED, FRAME_FLAGS(%rax)
    jz 5f
    .endr
    jmp FAILED
5:  orw $HAS_JUMPED, FRAME_FLAGS(%rcx)
.endm

#ifdef _WIN32
/* The system takes locks also on threads that have no thread-local storage yet, or no longer. */
.macro find_thread may_lack_storage
    mov _tls_index(%rip), %eax
    mov %gs:0x58, %r8
.if \may_lack_storage
    test %r8, %r8
    jz 7f
.endif
    mov (%r8, %rax, 8), %r8
.if \may_lack_storage
    test %r8, %r8
    jz 7f
.endif
    mov entrance(%rip), %eax
    cmp entrance_own_start@secrel32(%r8), %eax
    jne 8f
7:
.endm

.macro renew_thread
8:  call entrance_renew_thread
    jmp LABEL(TO_C, b)
.endm
#endif

.macro open_hook name
    hide hook_\name
begin hook_\name
    .ifc \name, patched_diverted
    .set .Lis_diverted, 1
    .else
    .set .Lis_diverted, 0
    .endif
#ifdef _WIN32
    save_registers 1
    find_thread .Lis_diverted
#else
    /* Exceptions pass through this one. They go straight on to the function's caller. */
    .cfi_adjust_cfa_offset .Lis_diverted * (STACK_AT - SITE_AT)
    BRANCH_TARGET
    save_registers 1
#endif
.L\name\()_is_open:
.endm

.macro close_hook name
TO_C:
    call_c \name
    restore_and_return 1
#ifdef _WIN32
    renew_thread
#endif
end hook_\name
.endm

.macro patched_hook name, after, steps:vararg
    open_hook \name
.ifnb \steps
    try_sequences 1, "\after", \steps
.endif
    close_hook \name
.endm

#include "runtime/hooks/x86/tap_steps.inc"

    HOOKS_SECTION
    patched_hook patched_enter, , record_entry, named, at_top
    patched_hook patched_exit, "follow_jumps at_top", record_exit, at_top
    patched_hook patched_jump, , record_jump, direct_target
    patched_hook patched_jump_to, , record_jump, indirect_target
    patched_hook patched_returned, "follow_jumps after_return", record_return, after_return, 1
    patched_hook patched_returned_and_called, "follow_jumps after_next_call", record_return, \
        after_next_call, 0
    patched_hook patched_calling
    patched_hook patched_entered_and_called, , record_entry, named, after_pushes, SPARE_AT(%rsp)
    arguments_hook
    result_hook
    patched_hook patched_diverted

/* In the order of enum hook_kind. */
    CONSTANTS_SECTION
    .p2align 3
    shared hooks_for_trampolines
    .irp kind, enter, exit, jump, jump_to, returned, returned_and_called, calling, \
        entered_and_called, arguments, result, diverted
    .quad hook_patched_\kind
    .endr

#define WORDS_BELOW(at) (HOOK_FRAME_BYTES - (at)) / 8
#define IN_FRAME(place) WORDS_BELOW(HOME_BYTES + 8 * place)
    shared saved_register_words
    .byte IN_FRAME(0), IN_FRAME(2), IN_FRAME(1), 0
#ifdef _WIN32
    .byte 0, 0
#else
    .byte WORDS_BELOW(RSI_AT), WORDS_BELOW(RDI_AT)
#endif
    .byte 0, 0, IN_FRAME(3), IN_FRAME(4)
