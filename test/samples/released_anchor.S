/* Linked into every module that asks for -ltrace. Its hidden hooks win over the C library's empty
 * ones wherever -ltrace stands, and its constructor and destructor announce the module. They are weak so that it may
 * be linked twice. It outlives releases inside users' binaries, so it knows only a few names. */
#include <cet.h>

.macro forward name, target
    .weak \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    _CET_ENDBR
    jmp *\target@GOTPCREL(%rip)
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    forward __cyg_profile_func_enter, trace_hook_enter
    forward __cyg_profile_func_exit, trace_hook_exit
    forward __fentry__, trace_hook_bare_enter
    forward __return__, trace_hook_bare_exit

.macro announce name, is_loaded, array
    .text
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
    lea \name(%rip), %rdi
    mov $\is_loaded, %esi
    jmp *trace_module_changed@GOTPCREL(%rip)
    .cfi_endproc
    .size \name, . - \name

    .section .\array\().00000, "aw", @\array
    .p2align 3
    .quad \name
.endm

    announce trace_announce_module, 1, init_array
    announce trace_announce_unloading, 0, fini_array

    .section .note.GNU-stack, "", @progbits
