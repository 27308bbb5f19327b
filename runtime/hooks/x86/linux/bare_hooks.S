/* The hooks of GCC's -mfentry and -minstrument-return. They run before a function's prologue and after
 * its epilogue, so every register that a C function may change holds an argument or a result. The C
 * code behind them uses no vector register, and needs no aligned stack. */
#include "runtime/hooks/x86/linux/bare_counting.inc"

/* Where the hook's return address and the function's own lie, above the saved registers. */
.set SITE_AT, 72
.set CALL_SITE_AT, 80

.macro count_bare_enter failed
    mov SITE_AT(%rsp), %rdi
    cmpw $POP_R10, (%rdi)
    je \failed
    sub $BARE_CALL_BYTES, %rdi
    count_enter \failed
.endm

.macro bare_hook name, target, count
begin \name, 4
    BRANCH_TARGET
    save_scratch
.ifnb \count
    try_counting \count, restore_scratch
.endif
    lea SITE_AT(%rsp), %rdi
    mov %rbp, %rsi
    call \target
    restore_scratch
    ret
end \name
.endm

    HOOKS_SECTION
    bare_hook trace_hook_bare_enter, hook_bare_enter, count_bare_enter
    bare_hook trace_hook_bare_exit, hook_bare_exit, count_exit
    bare_hook hook_unannounced_bare_stub, hook_unannounced_bare_enter
    .hidden hook_unannounced_bare_stub
