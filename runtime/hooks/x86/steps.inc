/* Steps that the hooks in assembly share. r10 is the value of the state word. The file that includes
 * this defines THIS_THREAD first. */
.macro read_state
    mov THIS_THREAD(OFFSET_STATE), %r9
    mov (%r9), %r10
.endm

.macro check_beat failed
    mov hook_mode_page + PAGE_BEAT(%rip), %eax
    cmp THIS_THREAD(OFFSET_BEAT), %eax
    jne \failed
.endm

/* Leaves in r11 the place of the next slot. */
.macro find_slot failed
    mov %r10, %r11
    shr $32, %r11
    cmp THIS_THREAD(OFFSET_SLOT_LIMIT), %r11d
    jns \failed
    and THIS_THREAD(OFFSET_BUFFER_MASK), %r11d
    shl $3, %r11
    add THIS_THREAD(OFFSET_BUFFER), %r11
.endm

/* Goes to `found` if the function is in policy_untimed. */
.macro find_untimed found, function=%rdi, low=%edi
    lea policy_untimed(%rip), %rdx
    mov \low, %eax
    and $SHORTCUT_OFFSET_MASK, %eax
    cmp (%rdx, %rax), \function
    je \found
    xor $8, %eax
    cmp (%rdx, %rax), \function
    je \found
.endm

.macro check_plain_stamps failed
    mov THIS_THREAD(OFFSET_TIMES_IN_C), %eax
    or THIS_THREAD(OFFSET_FENCE_TICKS), %eax
    jnz \failed
.endm

/* Makes the slot that gives the depth. */
.macro depth_slot slot, low
    mov %r10d, \low
    mov $RECIPROCAL_OF_FRAME_BYTES, %eax
    imul %rax, \slot
    shr $RECIPROCAL_SHIFT, \slot
    shl $16, \slot
    or $DEPTH_BITS, \slot
.endm

/* The fence of a trial, as in fast_paths.h. It changes rdx and r10. */
.macro timed_fence
    mov %rax, %r10
    rdtsc
    sub %eax, THIS_THREAD(OFFSET_TRIAL_TICKS)
    lfence
    rdtsc
    add %eax, THIS_THREAD(OFFSET_TRIAL_TICKS)
    incl THIS_THREAD(OFFSET_TRIAL_FENCES)
    mov %r10, %rax
.endm

/* Makes the code from the label 90 to the label 91 a restartable sequence, as rseq(2) describes. If
 * the thread is interrupted there, it goes on after on_restart. */
.macro allow_restart scratch=%rax
    mov THIS_THREAD(OFFSET_RESTART), \scratch
    test \scratch, \scratch
    jz 95f
96: lea 93f(%rip), %rcx
    mov %rcx, (\scratch)
.endm

/* A thread for which the kernel has no such sequences goes to `otherwise`. One that is in a trial of
 * overlap.c goes on, after a fence if the hook `is_entry`. */
.macro on_restart otherwise, is_entry=0, scratch=%rax
95:
.if \is_entry
    cmpq $0, THIS_THREAD(OFFSET_FENCED_RESTART)
    je \otherwise
    timed_fence
.endif
    mov THIS_THREAD(OFFSET_FENCED_RESTART), \scratch
    test \scratch, \scratch
    jz \otherwise
    jmp 96b
    .pushsection .data.rel.ro, "aw"
    .p2align 5
93: .quad 0, 90b, 91b - 90b, 92f
    .popsection
    .byte 0x0f, 0xb9, 0x3d
    .long RESTART_SIGNATURE
92:
.endm
