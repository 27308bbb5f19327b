/* The instruction decoder, against objdump on real code. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"
#include "core/code/x86_effect.h"

struct listed {
    uint8_t code[2 * X86_LONGEST_BYTES];
    size_t bytes;
    uint64_t address;
    const char *text;
};

/* An instruction's line is "address:<tab>bytes<tab>text". */
static bool parse_line(char *line, struct listed *listed)
{
    char *rest;
    *listed = (struct listed){.address = strtoull(line, &rest, 16)};
    char *text = rest[0] == ':' && rest[1] == '\t' ? strchr(rest + 2, '\t') : NULL;
    if (!text || strstr(text, "(bad)") || strstr(text, ".byte"))
        return false;
    for (rest += 2; *rest != ' ' && *rest != '\t' && listed->bytes < X86_LONGEST_BYTES; rest++)
        listed->code[listed->bytes++] = (uint8_t)strtoul(rest, &rest, 16);
    listed->text = text + 1;
    text[strcspn(text, "#<\n")] = '\0';
    return true;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The general register that objdump names last, which is the one written, or -1. */
static int last_register(const char *text)
{
    static const char *const names[] = {
        " rax eax ax al ah ",   " rcx ecx cx cl ch ",   " rdx edx dx dl dh ",
        " rbx ebx bx bl bh ",   " rsp esp sp spl ",     " rbp ebp bp bpl ",
        " rsi esi si sil ",     " rdi edi di dil ",     " r8 r8d r8w r8b ",
        " r9 r9d r9w r9b ",     " r10 r10d r10w r10b ", " r11 r11d r11w r11b ",
        " r12 r12d r12w r12b ", " r13 r13d r13w r13b ", " r14 r14d r14w r14b ",
        " r15 r15d r15w r15b ",
    };
    const char *last = strrchr(text, '%');
    char word[16];
    (void)snprintf(word, sizeof word, " %.*s ", last ? (int)strcspn(last + 1, " ") : 0,
                   last ? last + 1 : "");
    for (int i = 0; i < 16; i++)
        if (strstr(names[i], word))
            return i;
    return -1;
}

static bool only_reads(const char *text)
{
    static const char *const readers[] = {"cmp ",  "test ", "bt ",   "push ", "mul ",
                                          "imul ", "div ",  "idiv ", "nop",   "xchg ",
                                          "scas",  "rep",   "incssp"};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (starts_with(text, readers[i]))
            return true;
    return strchr(text, '*');
}

static void check(const struct listed *listed)
{
    /* objdump joins fwait to the instruction after it. */
    size_t skipped = listed->code[0] == 0x9b && listed->bytes > 1;
    const uint8_t *code = listed->code + skipped;
    size_t bytes = listed->bytes - skipped;
    struct x86_instruction instruction;
    if (x86_decode((struct span){code, bytes - 1}, &instruction))
        cr_assert_fail("%s: decoded without its last byte", listed->text);
    if (!x86_decode((struct span){code, X86_LONGEST_BYTES}, &instruction) ||
        instruction.bytes != bytes)
        cr_assert_fail("%s: %d bytes, not %zu", listed->text, instruction.bytes, bytes);

    struct x86_effect effect = x86_effect_of(&instruction, listed->address);
    int written = only_reads(listed->text) ? -1 : last_register(listed->text);
    bool steps_stack = written == X86_RSP && effect.stack_step;
    if (written >= 0 && !(effect.changed >> written & 1) && !steps_stack)
        cr_assert_fail("%s: its register is said to be kept", listed->text);
    if (listed->text[0] == 'j' && !strchr(listed->text, '*') &&
        (effect.address != strtoull(strchr(listed->text, ' '), NULL, 16) ||
         effect.flow != (starts_with(listed->text, "jmp") ? X86_JUMP : X86_BRANCH)))
        cr_assert_fail("%s: said to go to %lx", listed->text, effect.address);
}

static void compare_with_objdump(const char *library)
{
    char line[1024];
    (void)snprintf(line, sizeof line, "objdump -d --insn-width=15 \"$(gcc -print-file-name=%s)\"",
                   library);
    FILE *listing = popen(line, "r"); // NOLINT(cert-env33-c): the command is fixed
    cr_assert(listing);
    size_t count = 0;
    for (struct listed listed; fgets(line, sizeof line, listing);) {
        if (parse_line(line, &listed)) {
            check(&listed);
            count++;
        }
    }
    cr_assert_eq(pclose(listing), 0);
    cr_assert_gt(count, 10000, "objdump listed only %zu instructions", count);
}

Test(x86, agrees_with_objdump_on_libc)
{
    compare_with_objdump("libc.so.6");
}

Test(x86, agrees_with_objdump_on_vector_mathematics)
{
    compare_with_objdump("libm.so.6");
    compare_with_objdump("libmvec.so.1");
}

Test(x86, agrees_with_objdump_on_libstdcxx)
{
    compare_with_objdump("libstdc++.so.6");
}

Test(x86, agrees_with_objdump_on_zstd)
{
    compare_with_objdump("libzstd.a");
}

Test(x86, a_disarmed_call_keeps_its_length_and_the_registers)
{
    static const uint8_t calls[][6] = {
        {0xe8, 1, 2, 3, 4}, {0x67, 0xe8, 1, 2, 3, 4}, {0xff, 0x15, 1, 2, 3, 4}};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        uint8_t code[sizeof *calls];
        struct x86_instruction before;
        struct x86_instruction after;
        memcpy(code, calls[i], sizeof code);
        cr_assert(x86_decode((struct span){code, sizeof code}, &before));
        code[before.opcode_at] = x86_disarming_byte(&before);
        cr_assert(x86_decode((struct span){code, sizeof code}, &after));
        struct x86_effect effect = x86_effect_of(&after, 0);
        cr_expect(after.bytes == before.bytes && effect.flow == X86_GO_ON && !effect.changed);
    }
}

Test(x86, a_jump_over_a_call_stays_inside_one_aligned_word)
{
    static const uint8_t calls[][6] = {{0xe8, 1, 2, 3, 4}, {0x67, 0xe8, 1, 2, 3, 4}};
    for (size_t prefixes = 0; prefixes < COUNT_OF(calls); prefixes++) {
        struct x86_instruction call;
        cr_assert(x86_decode((struct span){calls[prefixes], sizeof *calls}, &call));
        for (uint64_t opcode = 16; opcode < 32; opcode++)
            cr_expect_eq(x86_skipping_jump(&call, opcode - prefixes),
                         opcode == 23 || opcode == 31 ? 0 : 0x03eb);
    }
}

Test(x86, other_branches_cannot_be_disarmed)
{
    static const uint8_t branches[][6] = {
        {0xff, 0xd0}, {0xff, 0x50, 8}, {0x0f, 0x84, 1, 2, 3, 4}, {0x66, 0xe8, 1, 2, 3, 4}};
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        struct x86_instruction instruction;
        cr_assert(x86_decode((struct span){branches[i], sizeof *branches}, &instruction));
        cr_expect_eq(x86_disarming_byte(&instruction), 0);
    }
}
