/* Which instructions may lie between fused hook calls. */
#include "core/code/x86_fault.h"
#include "core/base/array.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/sources/debug_info/binary.h"

TestSuite(core_x86_fault, .init = cli_enter_folder, .fini = cli_leave_folder);

static void expect_all(const char *source, bool rbp_is_frame, bool may_fault)
{
    builder_write_file("code.s", span_of_text(cli_text("%s; .p2align 4, 0xcc; int3\n", source)));
    cli_must("x86_64-w64-mingw32-as code.s -o code.o && "
             "x86_64-w64-mingw32-objcopy -O binary -j .text code.o code");
    struct binary file;
    cr_assert(binary_open(&file, "code"));
    size_t count = 0, expected_count = 1;
    struct x86_instruction instruction;
    for (struct span code = file.image; code.data && *(const uint8_t *)code.data != 0xcc; count++) {
        cr_assert(x86_decode(code, &instruction));
        cr_expect(x86_may_fault(&instruction, rbp_is_frame) == may_fault, "number %zu of %s",
                  count + 1, source);
        code = span_from(code, instruction.bytes);
    }
    for (const char *at = source; *at; at++)
        expected_count += *at == ';';
    cr_expect_eq(count, expected_count);
    binary_close(&file);
}

Test(core_x86_fault, moves_and_integer_arithmetic_are_safe)
{
    expect_all("mov 8(%rsp), %rsi; lea 8(%rax, %rbx), %rdi; mov $1, %edi; add 8(%rip), %rax;"
               "imul %rax, %rbx; neg %rax; sete %al; cmovne %rax, %rbx; shl $3, %eax; incl (%rsp);"
               "movzbl %al, %eax; nopw 0(%rax, %rax); pxor %xmm0, %xmm0; movsd %xmm0, 16(%rsp);"
               "vmovaps %ymm0, %ymm1; cltq",
               false, false);
    expect_all("mov 8(%rbp), %rsi", true, false);
}

Test(core_x86_fault, other_memory_divisions_and_floating_point_are_not)
{
    expect_all(
        "mov 8(%rbp), %rsi; mov (%rax), %rax; mov %eax, (%rsp, %rbx); mov %fs:0, %rax;"
        "movl $0, 0; movabs 0, %eax; xlat; rep movsb; div %ebx; idivb %bl; addsd %xmm0, %xmm1;"
        "ucomisd %xmm0, %xmm1; cvttsd2si %xmm0, %eax; cvttpd2dq %xmm0, %xmm1; fadd %st(1);"
        "vfmadd132sd %xmm0, %xmm1, %xmm2; maskmovdqu %xmm0, %xmm1; bt %rax, (%rsp); ud2;"
        "syscall; push %rax; call *%rax; hlt; xabort $1; incl 8(%rip); mov %eax, 8(%rip)",
        false, true);
}
