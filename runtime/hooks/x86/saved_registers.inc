/* The frame of a hook that has to keep the program's registers. Its assembly uses only those of
 * each_register. Linux lets C change two more, which are saved just before a call. */
#include "runtime/hooks/x86/assembly.inc"

#ifdef _WIN32
#define FLAGS_AT 88
#define SPARE_AT 96
#define HOOK_FRAME_BYTES 104
#else
#define FLAGS_AT 56
#define SPARE_AT 64
#define RSI_AT 72
#define RDI_AT 80
#define HOOK_FRAME_BYTES 88
#endif

.macro each_register action
    .set .Lat, HOME_BYTES
    .irp register, rax, rcx, rdx, r8, r9, r10, r11
    \action \register
    .set .Lat, .Lat + 8
    .endr
.endm

.macro store register
    mov %\register, .Lat(%rsp)
.endm

.macro load register
    mov .Lat(%rsp), %\register
.endm

.macro save_registers keeps_flags
    open_frame HOOK_FRAME_BYTES
    each_register store
.if \keeps_flags
    lahf
    seto %al
    mov %eax, FLAGS_AT(%rsp)
.endif
.endm

.macro restore_and_return keeps_flags
.if \keeps_flags
    mov FLAGS_AT(%rsp), %eax
    add $0x7f, %al
    sahf
.endif
    each_register load
    return_from_frame HOOK_FRAME_BYTES
.endm

/* The function's arguments are the place of the hook's return address, and the frame pointer. */
.macro call_c function
#ifndef _WIN32
    mov %rsi, RSI_AT(%rsp)
    mov %rdi, RDI_AT(%rsp)
#endif
    lea HOOK_FRAME_BYTES(%rsp), %ARGUMENT_1
    mov %rbp, %ARGUMENT_2
    call \function
#ifndef _WIN32
    mov RSI_AT(%rsp), %rsi
    mov RDI_AT(%rsp), %rdi
#endif
.endm
