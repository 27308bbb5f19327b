/* Functions laid out as MSVC does it, with unwind data written by hand. */
    .text

.macro function name
    .p2align 4, 0xcc
    .globl \name
    .def \name; .scl 2; .type 32; .endef
\name:
.endm

.macro entry start, end, unwind
    .section .pdata, "dr"
    .rva \start, \end, \unwind
    .text
.endm

/* The cases are offsets from the module's base, in a table behind the code. A table of bytes picks
 * the case. The second case is shorter than a jump, and runs on into the third. */
function by_table
    sub $40, %rsp
    lea __ImageBase(%rip), %rdx
    mov %ecx, %ecx
    .byte 0x0f, 0xb6, 0x84, 0x0a /* movzbl picks(%rdx, %rcx), %eax */
    .rva picks
    .byte 0x8b, 0x8c, 0x82 /* mov cases(%rdx, %rax, 4), %ecx */
    .rva cases
    add %rdx, %rcx
    jmp *%rcx
1:  call unnamed_leaf
2:  inc %eax
3:  add $40, %rsp
    ret
    .p2align 2
cases:
    .rva 1b, 2b, 3b
picks:
    .byte 2, 1, 0, 0
by_table_end:
    entry by_table, by_table_end, takes_40

/* It has neither an entry nor the symbol of a function. */
    .p2align 4, 0xcc
unnamed_leaf:
    mov $70, %eax
    ret

/* It saves a register only on one path, for which it has a chained entry. Its cold part lies apart,
 * has an exit, and faults in an instruction that has to move. */
function in_parts
    sub $40, %rsp
    test %edx, %edx
    jz second_end
first_end:
    mov %rbx, 48(%rsp)
    mov %rcx, %rbx
    cmp $1, %edx
    jne cold
    call named_leaf
    mov 48(%rsp), %rbx
second_end:
    add $40, %rsp
    ret
in_parts_end:
    entry in_parts, first_end, takes_40
    entry first_end, second_end, saves_rbx
    entry second_end, in_parts_end, goes_on

function named_leaf
    mov $5, %eax
    ret

/* Returns twice what its argument points to plus 1, unless that faults. The load moves for the hook
 * after the library call, and the handler resumes in the midst of straight code. */
function guarded_load
    push %rbx
    sub $32, %rsp
    mov %rcx, %rbx
    call *__imp_GetCurrentThreadId(%rip)
scope:
    mov (%rbx), %eax
    lea 0(%rax, %rax), %eax
    nop
scope_end:
    inc %eax
caught:
    add $32, %rsp
    pop %rbx
    ret
guarded_load_end:
    entry guarded_load, guarded_load_end, guards

/* Returns 1 if in_parts faults, and rbx is then as it was. */
function keeps_rbx
    push %rbx
    sub $32, %rsp
    mov $1234, %ebx
    xor %ecx, %ecx
    mov $2, %edx
outer_scope:
    call in_parts
    nop
outer_scope_end:
    xor %ebx, %ebx
outer_caught:
    xor %eax, %eax
    cmp $1234, %rbx
    sete %al
    add $32, %rsp
    pop %rbx
    ret
keeps_rbx_end:
    entry keeps_rbx, keeps_rbx_end, guards_outer

/* Returns 7 after a catch block, for which only the table of __CxxFrameHandler4 says where the
 * function goes on. */
function catches_all
    sub $40, %rsp
try:
    xor %ecx, %ecx
    mov $2, %edx
    call in_parts
    nop
try_end:
    call *__imp_GetCurrentThreadId(%rip)
    inc %eax
resumed:
    mov $7, %eax
    add $40, %rsp
    ret
catches_all_end:
    entry catches_all, catches_all_end, tries

    .p2align 4, 0xcc
catch_block:
    sub $40, %rsp
    xor %eax, %eax
    add $40, %rsp
    ret
catch_block_end:
    entry catch_block, catch_block_end, takes_40

    .p2align 4, 0xcc
cold:
    rex.W call *__imp_GetCurrentThreadId(%rip)
    mov (%rbx), %eax
    mov 48(%rsp), %rbx
    add $40, %rsp
    ret
cold_end:
    entry cold, cold_end, has_saved_rbx
    .p2align 4, 0xcc

    .section .xdata, "dr"
    .p2align 2
takes_40:
    .byte 1, 4, 1, 0, 4, 0x42, 0, 0
saves_rbx:
    .byte 0x21, 5, 2, 0, 5, 0x34, 6, 0
    .rva in_parts, first_end, takes_40
has_saved_rbx:
    .byte 0x21, 0, 2, 0, 0, 0x34, 6, 0
    .rva in_parts, first_end, takes_40
goes_on:
    .byte 0x21, 0, 0, 0
    .rva in_parts, first_end, takes_40
tries:
    .byte 0x19, 4, 1, 0, 4, 0x42, 0, 0
    .rva __CxxFrameHandler4, 1f
    /* A small number is stored as twice its value. */
1:  .byte 0x18
    .rva 2f, 3f, 5f
2:  .byte 2 * 2, 2 * 4, 2 * 8
3:  .byte 2 * 1, 0, 0, 2 * 1
    .rva 4f
4:  .byte 2 * 1, 0x10
    .rva catch_block
    .byte 2 * (resumed - catches_all)
5:  .byte 2 * 2, 2 * (try - catches_all), 2 * 1, 2 * (try_end - try), 0
    .p2align 2

.macro guarding name, start, end, target
\name:
    .byte 0x09, 5, 2, 0, 5, 0x32, 1, 0x30
    .rva __C_specific_handler
    .long 1
    .rva \start, \end
    .long 1
    .rva \target
.endm
    guarding guards, scope, scope_end, caught
    guarding guards_outer, outer_scope, outer_scope_end, outer_caught
