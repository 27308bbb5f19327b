/* Lets a hook commit with plain stores, where a cmpxchg would make each event wait some 15 cycles
 * for the one before. The code between open_commit and close_commit must end in the store that
 * commits. If a signal comes earlier, the kernel goes on at on_restart instead, as rseq(2)
 * describes. A thread for which the kernel does not do that goes to `otherwise`.
 *
 * Windows has no signal handler that could interrupt a hook. The file that includes this defines
 * THIS_THREAD first. open_commit changes rax and r11. */
#ifdef _WIN32

.macro open_commit otherwise
.endm

.macro close_commit
.endm

.macro on_restart failed
.endm

#else

.macro open_commit otherwise
    mov THIS_THREAD(OFFSET_RESTART), %r11
    test %r11, %r11
    jz \otherwise
    lea 93f(%rip), %rax
90: mov %rax, (%r11)
.endm

.macro close_commit
91:
.endm

.macro on_restart failed
    .byte 0x0f, 0xb9, 0x3d
    .long RESTART_SIGNATURE
92: jmp \failed
    .pushsection .data.rel.ro, "aw"
    .p2align 5
93: .quad 0, 90b, 91b - 90b, 92b
    .popsection
.endm

#endif
