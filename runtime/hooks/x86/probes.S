/* The functions of probes.h. They reach the hooks as a module does, through a jump. */
#include "runtime/hooks/x86/assembly.inc"
#include "runtime/record/layout.h"

.macro begin_probe name
    hide \name
begin \name
.endm

.macro open_calling_frame
    save rbx
    save r12
    save r13
    open_frame HOME_BYTES
.endm

.macro close_calling_frame
.if HOME_BYTES
    add $HOME_BYTES, %rsp
.endif
    restore r13
    restore r12
    restore rbx
    ret
.endm

.macro work value, steps
    test \steps, \steps
    jz 2f
1:  imul \value, \value
    inc \value
    dec \steps
    jnz 1b
2:  mov \value, %rax
.endm

.macro call_hook hook, function
    lea \function(%rip), %ARGUMENT_1
    mov HOME_BYTES + 24(%rsp), %ARGUMENT_2
    call \hook
.endm

.macro hooked_probe name
begin_probe \name
    open_calling_frame
    mov %ARGUMENT_1, %rbx
    mov %ARGUMENT_2, %r12
    call_hook .Lenter, \name
    work %rbx, %r12
    call_hook .Lexit, \name
    mov %rbx, %rax
    close_calling_frame
end \name
.endm

/* A bare hook names a function by the address of its hook call, so that call must be the first
 * instruction. */
.macro bare_probe name
begin_probe \name
    open_frame
    call .Lbare_enter
    work %ARGUMENT_1, %ARGUMENT_2
    call .Lbare_exit
    ret
end \name
.endm

.macro call_from_trampoline hook, function
    lea -128(%rsp), %rsp
    .byte 0x68
    .long \function - 3f
    call *.L\hook\()_address(%rip)
3:  lea 136(%rsp), %rsp
.endm

/* It jumps to a trampoline and back at its entry, and to another at its exit. */
.macro patched_probe name
begin_probe \name
    open_frame
    jmp 5f
4:  work %ARGUMENT_1, %ARGUMENT_2
    jmp 6f
    .p2align 6
5:  call_from_trampoline patched_enter, \name
    jmp 4b
6:  call_from_trampoline patched_exit, \name
    ret
end \name
.endm

.macro call_tap hook, word
    lea -128(%rsp), %rsp
    push $\word
    call *.L\hook\()_address(%rip)
    lea 136(%rsp), %rsp
.endm

.macro tapped_probe name, word
begin_probe \name
    open_frame
    jmp 5f
4:  work %ARGUMENT_1, %ARGUMENT_2
    jmp 6f
    .p2align 6
5:  call_tap patched_arguments, \word
    jmp 4b
6:  call_tap patched_result, \word
    ret
end \name
.endm

    .text
begin_probe probe_plain
    open_frame
    work %ARGUMENT_1, %ARGUMENT_2
    ret
end probe_plain

    hooked_probe probe_timed
    hooked_probe probe_untimed
    bare_probe probe_bare_timed
    bare_probe probe_bare_untimed
    patched_probe probe_patched_timed
    patched_probe probe_patched_untimed
    tapped_probe probe_tapped, 0
    tapped_probe probe_tapped_timed, TAP_RECORDS_CALL

begin_probe probe_diverted
    open_frame
    jmp 5f
4:  ret
5:  call_tap patched_diverted, 0
    jmp 4b
    work %ARGUMENT_1, %ARGUMENT_2
    ret
end probe_diverted

begin_probe probe_repeat
    open_calling_frame
    mov %rsp, (%ARGUMENT_4)
    mov %ARGUMENT_1, %r13
    mov %ARGUMENT_2, %r12
    mov %ARGUMENT_3, %rbx
    mov $3, %eax
    jmp 2f
1:  mov %rax, %ARGUMENT_1
    mov %r12, %ARGUMENT_2
    notrack call *%r13
2:  dec %rbx
    jns 1b
    close_calling_frame
end probe_repeat

    CONSTANTS_SECTION
    .p2align 3
    .irp hook, enter, exit, arguments, result, diverted
.Lpatched_\hook\()_address:
    .quad hook_patched_\hook
    .endr

    .irp hook, enter, exit, bare_enter, bare_exit
    .text
    .p2align 4
.L\hook:
    jmp *.L\hook\()_address(%rip)
    CONSTANTS_SECTION
    .p2align 3
.L\hook\()_address:
    .quad trace_hook_\hook
    .endr
