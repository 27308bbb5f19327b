/* The anchor is a small object that -ltrace links into every module. Its hidden hooks win over the
 * C library's empty ones, wherever -ltrace stands on the command line. They are weak, so that the
 * anchor may be linked twice. Its constructor and destructor announce the module to the runtime.
 *
 * An anchor stays inside a user's binary while the runtime is upgraded, so it uses only a few of
 * the runtime's names. */
#include <cet.h>

#ifdef STATIC_RUNTIME
#include <sys/syscall.h>

#define ARCH_GET_FS 0x1003

/* A static program runs its IFUNC resolvers before it has thread-local storage, without which the
 * runtime's hooks would crash. So each hook jumps through a pointer. At first that leads to a test
 * for the storage, and once the storage is there, straight to the runtime. */
.macro jump_on target, is_entry
1:  jmp *.Lpointer_to_\target(%rip)
.L\target\()_early:
    _CET_ENDBR
    call trace_look_for_storage
    jnz 1b
.if \is_entry
    incq trace_early_calls(%rip)
.endif
    ret
    .pushsection .data
    .p2align 3
.Lpointer_to_\target:
    .quad .L\target\()_early
    .popsection
.endm

.macro connect_hooks
    .irp hook, trace_hook_enter, trace_hook_exit, trace_hook_bare_enter, trace_hook_bare_exit
    mov \hook@GOTPCREL(%rip), %rax
    mov %rax, .Lpointer_to_\hook(%rip)
    .endr
.endm

/* Keeps every register, and sets the zero flag if there is no storage yet. */
    .text
    .type trace_look_for_storage, @function
trace_look_for_storage:
    .cfi_startproc
    .irp register, rax, rcx, rsi, rdi, r11
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    lea -8(%rsp), %rsi
    movq $0, (%rsi)
    mov $ARCH_GET_FS, %edi
    mov $SYS_arch_prctl, %eax
    syscall
    cmpq $0, (%rsi)
    je 1f
    connect_hooks
1:
    .irp register, r11, rdi, rsi, rcx, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    ret
    .cfi_endproc
    .size trace_look_for_storage, . - trace_look_for_storage
#else
.macro jump_on target, is_entry
    jmp *\target@GOTPCREL(%rip)
.endm

.macro connect_hooks
.endm
#endif

.macro forward name, target, is_entry
    .weak \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    _CET_ENDBR
    jump_on \target, \is_entry
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    forward __cyg_profile_func_enter, trace_hook_enter, 1
    forward __cyg_profile_func_exit, trace_hook_exit, 0
    forward __fentry__, trace_hook_bare_enter, 1
    forward __return__, trace_hook_bare_exit, 0

.macro announce name, is_loaded, array
    .text
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
    connect_hooks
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
