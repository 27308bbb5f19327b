/* The hooks of GCC's -mfentry and -minstrument-return. They run before a function's prologue and after
 * its epilogue, so every register that a C function may change holds an argument or a result. The C
 * code behind them uses no vector register, and needs no aligned stack. */
#include "runtime/hooks/x86/bare_steps.inc"

.macro function_of_site register
    mov SITE_AT(%rsp), \register
    sub $BARE_CALL_BYTES, \register
.endm

.macro at_top
    lea SITE_AT + 8(%rsp), %r11
    mov (%r11), %r9
.endm

.macro record_bare_entry is_timed, arguments:vararg
    mov SITE_AT(%rsp), %rax
    cmpw $POP_R10, (%rax)
    je FAILED
    record_entry \is_timed, \arguments
.endm

.macro bare_hook name, target, steps:vararg
begin \name
    BRANCH_TARGET
    save_registers 0
.ifnb \steps
    try_sequences 0, , \steps
.endif
    call_c \target
    restore_and_return 0
end \name
.endm

    HOOKS_SECTION
    bare_hook trace_hook_bare_enter, hook_bare_enter, record_bare_entry, function_of_site, at_top
    bare_hook trace_hook_bare_exit, hook_bare_exit, record_exit, at_top
    bare_hook hook_unannounced_bare_stub, hook_unannounced_bare_enter
    .hidden hook_unannounced_bare_stub
