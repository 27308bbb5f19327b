/* Macros that let one assembly source serve both ELF with the System V convention, and Windows. */
#ifdef _WIN32

#define ARGUMENT_1 rcx
#define ARGUMENT_2 rdx
#define ARGUMENT_3 r8
#define ARGUMENT_4 r9
#define HOME_BYTES 32
#define HOOKS_SECTION .text
#define CONSTANTS_SECTION .section .rdata, "dr"
#define BRANCH_TARGET

.macro begin name, alignment=6
    .globl \name
    .def \name; .scl 2; .type 32; .endef
    .p2align \alignment
    .seh_proc \name
\name:
.endm

.macro end name
    .seh_endproc
.endm

.macro save register
    push %\register
    .seh_pushreg %\register
.endm

.macro restore register
    pop %\register
.endm

/* Ends a prologue, after taking this many bytes of stack. */
.macro open_frame bytes=0
.if \bytes
    lea -\bytes(%rsp), %rsp
    .seh_stackalloc \bytes
.endif
    .seh_endprologue
.endm

.macro return_from_frame bytes
    lea \bytes(%rsp), %rsp
    ret
.endm

.macro hide name
.endm

#else

#include <cet.h>

#define ARGUMENT_1 rdi
#define ARGUMENT_2 rsi
#define ARGUMENT_3 rdx
#define ARGUMENT_4 rcx
#define HOME_BYTES 0
#define HOOKS_SECTION .section trace_hooks, "ax", @progbits
#define CONSTANTS_SECTION .section .data.rel.ro, "aw"
#define BRANCH_TARGET _CET_ENDBR

.macro begin name, alignment=6
    .globl \name
    .type \name, @function
    .p2align \alignment
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro save register
    push %\register
    .cfi_adjust_cfa_offset 8
.endm

.macro restore register
    pop %\register
    .cfi_adjust_cfa_offset -8
.endm

.macro open_frame bytes=0
.if \bytes
    lea -\bytes(%rsp), %rsp
    .cfi_adjust_cfa_offset \bytes
.endif
.endm

.macro return_from_frame bytes
    lea \bytes(%rsp), %rsp
    .cfi_adjust_cfa_offset -\bytes
    ret
    .cfi_adjust_cfa_offset \bytes
.endm

.macro hide name
    .hidden \name
.endm

    .pushsection .note.GNU-stack, "", @progbits
    .popsection

#endif

/* A label for the runtime's other files. */
.macro shared name
    .globl \name
    hide \name
\name:
.endm
