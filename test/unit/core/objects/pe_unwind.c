/* The rules that unwind data gives, for the prologues and epilogues that Microsoft allows. */
#include "core/objects/pe/pe_unwind.h"

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/sources/debug_info/binary.h"

TestSuite(core_pe_unwind, .init = cli_enter_folder, .fini = cli_leave_folder);

#define PUSH(name) "push " name "; .seh_pushreg " name ";"
#define ALLOCATE(bytes) "sub rsp, " bytes "; .seh_stackalloc " bytes ";"
#define BODY ".seh_endprologue;"

/* A function with the label `here`, and the rule there. */
static const char *const CASES[][2] = {
    {PUSH("rbx") ALLOCATE("32") BODY "here: nop", "r4+40 r3+32"},
    {PUSH("rbx") "here:" ALLOCATE("32") BODY "nop", "r4+8 r3+0"},
    {ALLOCATE("4096") ALLOCATE("1048576") BODY "here: nop", "r4+1052672"},
    {ALLOCATE("40") "mov [rsp + 48], rsi; .seh_savereg rsi, 48;" BODY "here: nop", "r4+40 r6+48"},
    {PUSH("r13") ALLOCATE("256") "lea r13, [rsp + 128]; .seh_setframe r13, 128;"
                                 "mov [r13], rdi; .seh_savereg rdi, 128;" BODY "here: nop",
     "r13+136 r7+0 r13+128"},
    {PUSH("rbp") "mov rbp, rsp; .seh_setframe rbp, 0;" PUSH("rbx") ALLOCATE("8") BODY "here: nop",
     "r5+8 r3-8 r5+0"},
    {PUSH("r12") PUSH("rbx") ALLOCATE("8") BODY "add rsp, 8; pop rbx; here: pop r12; ret",
     "r4+8 r12+0"},
    {ALLOCATE("8") BODY "add rsp, 8; here: jmp [rip]", "r4+0"},
    {ALLOCATE("8") BODY "here: jmp rax", "r4+8"},
    {".seh_pushframe;" ALLOCATE("8") BODY "here: nop", "r4+8 trap"},
};

static struct span bytes_at(void *pe, uint64_t offset)
{
    return pe_bytes_at(pe, offset);
}

Test(core_pe_unwind, finds_the_return_address_and_the_saved_registers)
{
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        builder_write_file("f.s",
                           span_of_text(cli_text(".intel_syntax noprefix; .rva here; .seh_proc f;"
                                                 "f: %s; .seh_endproc\n",
                                                 CASES[i][0])));
        cli_must("x86_64-w64-mingw32-as f.s -o f.o && x86_64-w64-mingw32-ld f.o -o f.exe");
        struct binary file;
        cr_assert(binary_open(&file, "f.exe"));
        struct pe pe = pe_of(file.image, false);
        struct pe_function part;
        struct pe_frame_rule rule;
        cr_assert(span_copy_out(&part, pe_directory(&pe, PE_FUNCTIONS), 0, sizeof part) &&
                  pe_frame_rule((struct address_space){bytes_at, &pe}, 0, part,
                                span_fixed(pe_bytes_at(&pe, 0x1000), 0, 4), &rule));
        const char *found =
            cli_text("r%d%+ld%s", rule.base, rule.return_at, rule.is_trap ? " trap" : "");
        for (int r = 0; r < PE_REGISTERS; r++)
            found =
                rule.saved >> r & 1 ? cli_text("%s r%d%+ld", found, r, rule.saved_at[r]) : found;
        cr_expect_str_eq(found, CASES[i][1], "%s: %s", CASES[i][0], found);
        binary_close(&file);
    }
}
