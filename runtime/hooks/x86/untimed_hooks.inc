/* The part of each hook in fast_hooks.S that serves a thread which counts calls: fused sites, and the
 * untimed and timed calls that are not in that table. It uses that file's macros and registers.
 *
 * A cmpxchg would make each event wait some 15 cycles for the one before. So all this code is a
 * restartable sequence that ends in one plain store of the state word. If
 * the thread is interrupted before that, the kernel sends it to hook_enter_restarted or
 * hook_exit_restarted. A thread for which the kernel does not do that runs a second copy, which
 * commits by cmpxchg. Windows has no signal handler that could interrupt a hook, and needs
 * neither. */

/* Adds `step` to the state word, unless a handler has changed that. If a slot is given, it is
 * stored at r11 first. */
.macro advance step, failed, slot
.if is_exclusive
    cmp (%r9), %r10
    jne \failed
.ifnb \slot
    mov \slot, (%r11)
.endif
    add \step, %r10
    mov %r10, (%r9)
.else
.ifnb \slot
    mov $IS_VACANT, %rax
    cmpxchg \slot, (%r11)
    jne \failed
.endif
    mov %r10, %rax
    add \step, %r10
    cmpxchg %r10, (%r9)
    jne \failed
.endif
.endm

/* The same as the hook's last act. The address of the hook call goes to the frame in rcx, which is the top from then on. */
.macro finish step, failed, slot, goes_on=0
.if is_exclusive
    cmp (%r9), %r10
    jne \failed
.ifnb \slot
    mov \slot, (%r11)
.endif
    mov (%rsp), %eax
    mov %eax, FRAME_LAST_SITE(%rcx)
    add \step, %r10
.if !\goes_on
    jmp 99f
.endif
.else
    advance \step, \failed, \slot
    mov (%rsp), %eax
    mov %eax, FRAME_LAST_SITE(%rcx)
    close_hook ret
.endif
.endm

.macro finish_entry step, failed
    add $FRAME_BYTES, %rcx
    find_slot \failed
    finish entry_step(%rip), \failed, %rdx
.endm

/* A timed slot has to come after one with the depth. This leaves its stamp in rdx. */
.macro stamp_and_give_depth kind
    check_plain_stamps TO(hook_\kind\()_otherwise)
    stamp TO(hook_\kind\()_again)
    depth_slot %rcx, %ecx
    find_slot TO(hook_\kind\()_again)
    advance level_step(%rip), TO(hook_\kind\()_again), %rcx
.endm

.macro unfused_enter
    read_state
    find_untimed 2f
    stamp_and_give_depth enter
    enter OFFSET_TOP_LIMIT, 0, TO(hook_enter_again), finish_entry
2:  check_beat TO(hook_enter_otherwise)
    mov %r10d, %edx
    shr $3, %edx
    or $COUNTED_BITS, %edx
    enter OFFSET_COUNTED_LIMIT, IS_UNTIMED, TO(hook_enter_otherwise), finish_entry
.endm

.macro unfused_exit
    check_beat TO(hook_exit_otherwise)
    read_state
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    testb $IS_UNTIMED, FRAME_FLAGS(%rcx)
    jz 2f
    check_exit TO(hook_exit_otherwise)
    sub $FRAME_BYTES, %rcx
    finish $-FRAME_BYTES, TO(hook_exit_otherwise)
2:  stamp_and_give_depth exit
    mov %r10d, %ecx
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    leave_timed TO(hook_exit_again)
    sub $FRAME_BYTES, %rcx
    find_slot TO(hook_exit_again)
    finish exit_step(%rip), TO(hook_exit_again), %rdx
.endm

/* A site that is in the table does its whole series, and has its struct fused_site in rdx. The beat
 * is read after the site was found, as fused_sites_publish needs. rdi goes through the words of the
 * effect, and r11 is the function's stack pointer. */
.macro untimed_calls kind
    open_bucket
    jz 12f
    cmp SITE_SITE(%rdx), %rax
    jne 11f
10: mov hook_mode_page + PAGE_BEAT(%rip), %eax
    or SITE_BAR(%rdx), %eax
    cmp THIS_THREAD(OFFSET_BEAT), %eax
    jne 13f
    cmp SITE_FUNCTION(%rdx), %rdi
    jne TO(hook_\kind\()_fused)
    read_state
    mov %r10d, %ecx
    cmp THIS_THREAD(OFFSET_COUNTED_LIMIT), %ecx
    jae TO(hook_\kind\()_fused)
    add THIS_THREAD(OFFSET_FRAMES), %rcx
    lea 8(%rsp), %r11
    lea SITE_WORDS(%rdx), %rdi
    cmpl $0, SITE_BEGINS_FUNCTION(%rdx)
    jne 16f
    cmp FRAME_SP(%rcx), %r11
    jne 19f
    cmp FRAME_CALL_SITE(%rcx), %rsi
    jne 19f
    mov (%rdi), %rax
    test %rax, %rax
    jz 17f

    /* It closes frames. */
14: cmp FRAME_FUNCTION(%rcx), %rax
    jne 19f
    testb $IS_UNTIMED, FRAME_FLAGS(%rcx)
    jz 19f
    sub $FRAME_BYTES, %rcx
    add $8, %rdi
    mov (%rdi), %rax
    test %rax, %rax
    jnz 14b
    cmpq $0, SITE_SLOT(%rdx)
    jne 15f
    finish SITE_EARLY_STEP(%rdx), 19f
15: cmpq $0, SITE_EARLY_STEP(%rdx)
    je 30f
    cmp FRAME_SP(%rcx), %r11
    jne 19f
    mov SITE_EARLY_SITE(%rdx), %eax
    mov %eax, FRAME_LAST_SITE(%rcx)
    advance SITE_EARLY_STEP(%rdx), 19f
    jmp 18f

    /* A series of one call can be done as if it were not in the table. */
13: cmpb $1, SITE_COUNT(%rdx)
    jne TO(hook_\kind\()_fused)
    jmp 12f

11: search_bucket 10b
    .p2align 4
12: unfused_\kind

19: mov SITE_FUNCTION(%rdx), %rdi
    jmp TO(hook_\kind\()_fused)

    /* It begins a function, so the top frame has to be the caller. */
    .p2align 4
16: mov FRAME_SP(%rcx), %rax
    sub %r11, %rax
    dec %rax
    cmp $NEAR_BYTES, %rax
    jae 19b
    cmp 1(%rsp, %rax), %rsi
    je 18f
    jmp 19b

    .p2align 4
17: mov SITE_PARENT(%rdx), %rax
    cmp FRAME_FUNCTION(%rcx), %rax
    jne 19b

    /* It opens frames. */
18: mov 8(%rdi), %rax
    test %rax, %rax
    jz 30f
20: add $FRAME_BYTES, %rcx
    mov %r11, FRAME_SP(%rcx)
    mov %rax, FRAME_FUNCTION(%rcx)
    mov %rsi, FRAME_CALL_SITE(%rcx)
    mov 16(%rdi), %rax
    mov %rax, FRAME_HOOK_SITE(%rcx)
    add $16, %rdi
    mov 8(%rdi), %rax
    test %rax, %rax
    jnz 20b

30: mov %r10d, %edi
    shr $3, %edi
    add SITE_SLOT(%rdx), %rdi
    find_slot 19b
    finish SITE_STEP(%rdx), 19b, %rdi, goes_on=1
.endm

/* The start of a hook. It goes on at .Lenter_plain or .Lexit_plain for the other variants. */
.macro untimed_hook kind
90: open_hook
    cmpl $IS_SELECTIVE, THIS_THREAD(OFFSET_VARIANT)
    jne .L\kind\()_plain
#ifndef _WIN32
    allow_restart
#endif
    .set is_exclusive, 1
    untimed_calls \kind
99: mov %r10, (%r9)
91: close_hook ret
#ifndef _WIN32
    .ifc \kind, enter
    on_restart 94f, is_entry=1
    .else
    on_restart 94f
    .endif
    jmp hook_\kind\()_restarted

    .set is_exclusive, 0
94: untimed_calls \kind
#endif
.endm

    CONSTANTS_SECTION
    .p2align 3
entry_step:
    .quad (1 << 32) + FRAME_BYTES
level_step:
    .quad 1 << 32
exit_step:
    .quad (1 << 32) - FRAME_BYTES
