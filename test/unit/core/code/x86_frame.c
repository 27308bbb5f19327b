/* Frames that are found by reading 32-bit code: in the shapes of other compilers, and against the
 * unwind tables that GCC has written for a whole library. */
#include "core/code/x86_frame.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/code/x86_instruction.h"
#include "core/objects/pe/pe_sweep.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/sources/debug_info/binary.h"

TestSuite(core_x86_frame, .init = cli_enter_folder, .fini = cli_leave_folder);

#define LIBRARY "\"$(i686-w64-mingw32-gcc -print-file-name=libgomp-1.dll)\""

static struct span bytes_at(void *context, uint64_t address)
{
    const struct pe *pe = context;
    return pe_bytes_at(pe, address - pe->preferred_base);
}

static const char *describe(struct x86_frame frame)
{
    if (!frame.base)
        return "unknown";
    return cli_text("%s%+d%s, fp %d", frame.base == X86_FRAME_FROM_SP ? "sp" : "fp",
                    frame.return_at, frame.is_exact ? "" : "?", frame.saved_fp_at);
}

/* The code up to an instruction, the code from there on, and the frame by either way. */
static const char *const CASES[][4] = {
    {"push ebx; push esi", "pop esi; pop ebx; ret 8", "sp+8, fp 0", "sp+8, fp 0"},
    {"push ebp", "mov ebp, esp; sub esp, 8; leave; ret", "sp+4, fp -4", "sp+4, fp 0"},
    {"push ebp; mov ebp, esp; sub esp, eax", "leave; ret", "fp+4, fp -4", "fp+4, fp -4"},
    {"push ebp; mov ebp, eax; push 1; call pops", "push 2; call pops; pop ebp; ret", "sp+4, fp -4",
     "sp+4, fp -4"},
    {"push 1; call [import]", "push 2; call [import]; ret", "sp+0, fp 0", "sp+0, fp 0"},
    {"push ebx; push 1; call [eax]", "push 2; call [eax]; pop ebx; ret", "sp+0?, fp 0",
     "sp+8?, fp 0"},
    {"push ebx", "jz 1f; push 1; call [eax]; 1: pop ebx; ret", "sp+4, fp 0", "sp+4, fp 0"},
    {"push ebx; jmp [cases + 4 * eax]; ud2; case:", "pop ebx; jmp pops", "sp+4, fp 0",
     "sp+4, fp 0"},
    {"sub esp, 12", "1: call plain; jmp 1b", "unknown", "sp+12, fp 0"},
    /* A call that never returns, before the next function. */
    {"push ebx", "call [eax]; push ebp; mov ebp, esp; pop ebp; ret", "unknown", "sp+4, fp 0"},
    /* Delphi's `finally`, which ends with a return into the same routine. */
    {"push ebp; mov ebp, esp; push ebx",
     "push offset 1f; call plain; ret; 1: pop ebx; pop ebp; ret", "unknown", "fp+4, fp -4"},
    {"push ebp; mov ebp, esp; push offset 2f; 1:",
     "call plain; ret; .byte 0xe9; .long 0; jmp 1b; 2: pop ebp; ret", "sp+8, fp -4", "fp+4, fp -4"},
    {"push ebx; push offset 2f; 1: call plain; pop eax; jmp eax; .byte 0xe9; .long 0; jmp 1b; 2:",
     "pop ebx; ret", "sp+4, fp 0", "sp+4, fp 0"},
    /* Microsoft's helpers, which build and remove their caller's frame. */
    {"push 8; call builds", "call removes; ret", "unknown", "unknown"},
};

Test(core_x86_frame, follows_the_habits_of_each_compiler)
{
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *source = cli_text(
            ".intel_syntax noprefix; .long entry, here; import: .long pops; cases: .long %s, 0;"
            "pops: ret 4; plain: ret;"
            "builds: mov eax, [esp + 4]; mov [esp + 4], ebp; lea ebp, [esp + 4]; sub esp, eax;"
            "push [ebp - 4]; ret; removes: pop ecx; leave; push ecx; ret;"
            "entry: %s; here: %s\n",
            strstr(CASES[i][0], "case:") ? "case" : "0", CASES[i][0], CASES[i][1]);
        builder_write_file("f.s", span_of_text(source));
        cli_must("i686-w64-mingw32-as f.s -o f.o && i686-w64-mingw32-ld f.o -o f.exe");
        struct binary file;
        cr_assert(binary_open(&file, "f.exe"));
        struct pe pe = pe_of(file.image, false);
        struct span code = pe_bytes_at(&pe, 0x1000);
        struct x86_frame_reader *reader =
            x86_frame_reader_create((struct address_space){bytes_at, &pe}, true);
        uint64_t entry = span_fixed(code, 0, 4), here = span_fixed(code, 4, 4);
        struct x86_frame frame = x86_frame_by_return(reader, here);
        cr_expect_str_eq(describe(frame), CASES[i][2], "%s: %s", CASES[i][1], describe(frame));
        cr_expect(x86_frame_by_entry(reader, entry, here, false, &frame), "%s", CASES[i][0]);
        cr_expect_str_eq(describe(frame), CASES[i][3], "%s: %s", CASES[i][0], describe(frame));
        x86_frame_reader_destroy(reader);
        binary_close(&file);
    }
}

struct tally {
    struct x86_frame_reader *reader;
    const struct pe *pe;
    struct symbol_table swept;
    size_t places, exact, wrong, functions, whole_functions;
};

/* At `pc`, the return address lies so many bytes above sp. */
static void check_place(struct tally *tally, uint64_t entry, uint64_t pc, long return_at)
{
    struct x86_frame onward = x86_frame_by_return(tally->reader, pc), from_entry;
    x86_frame_by_entry(tally->reader, entry, pc, false, &from_entry);
    const struct x86_frame *frame = onward.is_exact ? &onward : &from_entry;
    tally->places++;
    tally->exact += frame->is_exact;
    tally->wrong +=
        frame->is_exact && frame->base == X86_FRAME_FROM_SP && frame->return_at != return_at;
}

static void check_function(struct tally *tally, uint64_t start, uint64_t end)
{
    struct symbol found;
    uint64_t offset = start - tally->pe->preferred_base;
    tally->functions++;
    tally->whole_functions += symbol_table_at(&tally->swept, offset, &found, NULL) &&
                              found.offset == offset && found.bytes >= end - start;
}

/* objdump lists a function as "... FDE ... pc=START..END", and then a row "ADDRESS esp+N ..." for
 * each change of its frame. */
static void read_unwind_tables(struct tally *tally)
{
    cli_must("i686-w64-mingw32-objdump --dwarf=frames-interp " LIBRARY " > tables");
    FILE *tables = fopen("tables", "r");
    cr_assert(tables);
    uint64_t entry = 0;
    for (char line[256], *rest; fgets(line, sizeof line, tables);) {
        uint64_t address = strtoull(line, &rest, 16);
        if (strstr(line, " pc=")) {
            entry = strtoull(strstr(line, " pc=") + strlen(" pc="), &rest, 16);
            check_function(tally, entry, strtoull(rest + strlen(".."), NULL, 16));
        } else if (entry && address > entry && strncmp(rest, " esp+", strlen(" esp+")) == 0) {
            check_place(tally, entry, address, strtol(rest + strlen(" esp+"), NULL, 10) - 4);
        }
    }
    cr_assert_eq(fclose(tables), 0);
}

Test(core_x86_frame, agrees_with_the_unwind_tables_of_a_stripped_library)
{
    cli_must("i686-w64-mingw32-strip " LIBRARY " -o stripped.dll");
    struct binary file;
    cr_assert(binary_open(&file, "stripped.dll"));
    struct pe pe = pe_of(file.image, false);
    struct tally tally = {
        .reader = x86_frame_reader_create((struct address_space){bytes_at, &pe}, true), .pe = &pe};
    cr_assert(pe_read_symbols(&pe, &tally.swept) && pe_sweep_functions(&pe, &tally.swept));
    read_unwind_tables(&tally);
    cr_expect(tally.places > 1000 && tally.exact > tally.places * 85 / 100 && !tally.wrong,
              "of %zu places, %zu are exact and %zu wrong", tally.places, tally.exact, tally.wrong);
    cr_expect(tally.whole_functions > tally.functions * 9 / 10, "%zu of %zu functions are whole",
              tally.whole_functions, tally.functions);
    symbol_table_deinit(&tally.swept);
    x86_frame_reader_destroy(tally.reader);
    binary_close(&file);
}

Test(core_x86_frame, decodes_32_bit_code_as_objdump_does)
{
    builder_write_file("odd.s", span_of_text(".intel_syntax noprefix; pusha; push es; daa; aam;"
                                             "les eax, [ebx]; bound eax, [ebx]; mov eax, [0x1234];"
                                             "addr16 mov eax, fs:[0]; addr16 mov fs:[0], esp;"
                                             "mov eax, [bx + si + 2]; vaddps ymm0, ymm1, [eax]\n"));
    cli_must("i686-w64-mingw32-as odd.s -o odd.o && i686-w64-mingw32-objdump -dz --insn-width=15 "
             "odd.o " LIBRARY " | grep -v -e bad -e byte | cut -s -f2 > listing");
    FILE *listing = fopen("listing", "r");
    cr_assert(listing);
    size_t count = 0;
    for (char line[256]; fgets(line, sizeof line, listing); count++) {
        uint8_t code[X86_LONGEST_BYTES] = {0};
        size_t bytes = 0;
        for (char *rest = line; *rest > ' ' && bytes < sizeof code; rest++)
            code[bytes++] = (uint8_t)strtoul(rest, &rest, 16);
        struct x86_instruction in;
        if (code[0] != 0x9b &&
            (!x86_decode_as((struct span){code, sizeof code}, true, &in) || in.bytes != bytes))
            cr_assert_fail("%s", line);
    }
    cr_assert(fclose(listing) == 0 && count > 10000);
}
