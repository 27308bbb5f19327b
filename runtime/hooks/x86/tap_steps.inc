/* The hooks of a tap, for patched_hooks.S. They store numbers that lie in general registers, as
 * tap_calls.c does, and leave all else to it.
 *
 * r9 is a struct quick_values, r10 the state word, and r11 the place of the next slot. */

#define PREFETCHED_BYTES 2048

.macro find_tap values_at
    mov WORD_AT(%rsp), %eax
    shr $TAP_UNIT_ORDER, %eax
    mov taps_by_number(%rip), %r9
    mov (%r9, %rax, 8), %r9
    add $\values_at, %r9
.endm

.macro find_own_state
#ifndef _WIN32
    mov hook_state@gottpoff(%rip), %r8
#endif
.endm

/* Nothing may fail after this. It leaves rdx alone. */
.macro open_values
#ifndef _WIN32
90: allow_restart
#endif
    mov THIS_THREAD(OFFSET_VARIANT), %eax
    sub $IS_PLAIN, %eax
    cmp $IS_SELECTIVE - IS_PLAIN, %eax
    ja FAILED
    cmpb $IS_FORKED, hook_mode_page(%rip)
    je FAILED
    mov THIS_THREAD(OFFSET_STATE), %rax
    mov (%rax), %r10
    mov %r10, %r11
    shr $32, %r11
    mov VALUES_ROOM(%r9), %ecx
    lea (%r11, %rcx), %eax
    cmp THIS_THREAD(OFFSET_SLOT_LIMIT), %eax
    jns FAILED
    and THIS_THREAD(OFFSET_BUFFER_MASK), %r11d
    add %r11d, %ecx
    cmp THIS_THREAD(OFFSET_BUFFER_MASK), %ecx
    ja FAILED
    shl $3, %r11
    add THIS_THREAD(OFFSET_BUFFER), %r11
    /* The writer has cleared the slots, so its core has them. */
    prefetchw PREFETCHED_BYTES(%r11)
    add VALUES_STEP(%r9), %r10
    cmpb $0, THIS_THREAD(OFFSET_IS_COUNTING)
    je 1f
    depth_slot %rcx, %ecx
    mov %rcx, (%r11)
    add $8, %r11
    add .Lone_slot(%rip), %r10
1:
.endm

/* From the label 2 on, this stores the struct quick_number in rcx, whose place is in rax. From the
 * label 4 on, it only stores the slot in rdx. What lies before both is for a number that needs two
 * slots. All of it has to be inside the restartable sequence. */
.macro put_number
5:  movzwl %dx, %eax
    mov $WORD_BITS, %dx
    mov %rdx, (%r11)
    add $8, %r11
    add .Lone_slot(%rip), %r10
    shl $16, %eax
    lea WORD_BITS + 1(%rax), %rdx
    jmp 4f
2:  mov SITE_AT(%rsp, %rax), %rdx
    and NUMBER_MASK(%rcx), %rdx
    rol $16, %rdx
    test %dx, %dx
    jnz 5b
    or $WORD_BITS, %rdx
4:  mov %rdx, (%r11)
    add $8, %r11
.endm

.macro commit_values
    mov VALUES_LAST_SLOT(%r9), %rax
    mov %rax, (%r11)
    mov THIS_THREAD(OFFSET_STATE), %rax
    mov %r10, (%rax)
91:
.endm

.macro fail_on_restart
#ifndef _WIN32
    on_restart FAILED
#endif
.endm

/* An entry that fails its tests is left to the rest of the ordinary hook, which has the same frame. */
.macro arguments_hook
    open_hook patched_arguments
.if HAS_SEQUENCES
    find_own_state
    jmp .Larguments
.Lentry:
    sequence 1, record_entry, named, at_top
    restore_and_return 1
    note_restart
    /* Windows would take a plain jump out of the function for the end of an epilogue. */
TO_C:
    xor %eax, %eax
    jz .Lpatched_enter_is_open
.Larguments:
    find_tap TAP_ARGUMENTS
    cmpl $0, VALUES_ROOM(%r9)
    je FAILED
    mov WORD_AT(%rsp), %eax
    and $TAP_RECORDS_CALL - 1, %eax
    mov STACK_AT(%rsp, %rax, 8), %rdx
    sub TAP_SITES - TAP_ARGUMENTS(%r9), %rdx
    cmp TAP_SITES + 8 - TAP_ARGUMENTS(%r9), %rdx
    jae FAILED
    shl $16, %rdx
    add TAP_SITES + 16 - TAP_ARGUMENTS(%r9), %rdx
#ifndef _WIN32
    mov %rsi, RSI_AT(%rsp)
    mov %rdi, RDI_AT(%rsp)
#endif
    open_values
    lea VALUES_NUMBERS - NUMBER_BYTES(%r9), %rcx
    jmp 4f
    put_number
    add $NUMBER_BYTES, %rcx
    mov (%rcx), %rax
    test %rax, %rax
    jnz 2b
    commit_values
    mov TAP_ADDRESS - TAP_ARGUMENTS(%r9), %rax
    sub SITE_AT(%rsp), %rax
    testb $TAP_RECORDS_CALL, WORD_AT(%rsp)
    mov %rax, WORD_AT(%rsp)
    jnz .Lentry
    restore_and_return 1
    fail_on_restart
.endif
    close_hook patched_arguments
.endm

/* A function whose values are recorded is always timed. */
.macro result_hook
    open_hook patched_result
.if HAS_SEQUENCES
    find_own_state
    testb $TAP_RECORDS_CALL, WORD_AT(%rsp)
    jz .Lresult
AGAIN:
    sequence 1, record_exit, at_top
    follow_jumps at_top
    andq $~TAP_RECORDS_CALL, WORD_AT(%rsp)
    jmp .Lresult
    note_restart
.Lresult:
    find_tap TAP_RESULT
    cmpl $0, VALUES_ROOM(%r9)
    je FAILED
    cmpq $0, VALUES_NUMBERS(%r9)
    je 6f
    open_values
    lea VALUES_NUMBERS(%r9), %rcx
    mov (%rcx), %rax
    jmp 2f
    put_number
    commit_values
6:  restore_and_return 1
    fail_on_restart
.endif
    close_hook patched_result
.endm
