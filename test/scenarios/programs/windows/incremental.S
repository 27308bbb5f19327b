/* A program as MSVC's linker lays it out with /INCREMENTAL, which lld cannot do. Of its four
 * functions with hooks, two are static, and so have no public symbol and no export.
 */
.macro function name
    .def \name; .scl 2; .type 32; .endef
    .globl \name
\name:
.endm

/* As clang-cl compiles it: the hooks are given the function's address, which is its thunk's. */
.macro told_body thunk
    sub $40, %rsp
    .seh_stackalloc 40
    .seh_endprologue
    .irp hook, enter, exit
    lea \thunk(%rip), %rcx
    mov 40(%rsp), %rdx
    call __cyg_profile_func_\hook
    .endr
    nop
    add $40, %rsp
    ret
    .seh_endproc
.endm

    .text
    .fill 5, 1, 0xcc
function told_thunk
    .byte 0xe9
    .long told - . - 4
static_told_thunk:
    .byte 0xe9
    .long static_told - . - 4
    .fill 17, 1, 0xcc

function told
    .seh_proc told
    told_body told_thunk

static_told:
    .seh_proc static_told
    told_body static_told_thunk

/* As MSVC compiles it: it has no unwind data, and stores its argument before it calls the hook. */
function leaf
    mov %ecx, 8(%rsp)
    call _penter
    test %ecx, %ecx
    jz 1f
    call _pexit
    ret
1:  call _pexit
    ret

function plain
    jmp static_leaf

    .p2align 4, 0xcc
static_leaf:
    call _penter
    call _pexit
    ret

function start
    .seh_proc start
    sub $40, %rsp
    .seh_stackalloc 40
    .seh_endprologue
    .rept 3
    call told_thunk
    .endr
    call static_told_thunk
    .irp argument, 0, 1
    mov $\argument, %ecx
    call leaf
    .endr
    call plain
    xor %ecx, %ecx
    call ExitProcess
    int3
    .seh_endproc
