/* Leaves in rdx the ticks since the epoch began, or fails if a slot cannot hold them. The file that
 * includes this defines THIS_THREAD first. */
.macro stamp failed
    rdtsc
    shl $32, %rdx
    or %rax, %rdx
    sub THIS_THREAD(OFFSET_EPOCH_TICKS), %rdx
    cmp $LAST_TICK_OF_EPOCH, %rdx
    ja \failed
.endm
