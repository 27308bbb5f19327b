/* The symbol reader, on a small ELF image that is laid out here. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "core/objects/elf.h"
#include "core/objects/resolver.h"
#include "test/support/reader_support.h"

#define NAMES "\0.note\0a.c\0helper\0__run\0run@V1\0puts\0table"

enum { NOTE = 1, UNIT = 7, HELPER = 11, OBSCURE_RUN = 18, RUN = 24, PUTS = 31, TABLE = 36 };

struct image {
    Elf64_Ehdr file;
    Elf64_Shdr sections[5];
    Elf64_Sym symbols[7];
    Elf64_Nhdr note;
    char note_text[8];
    char names[sizeof NAMES];
};

#define PLACE(field) .sh_offset = offsetof(struct image, field), .sh_size = sizeof image.field

static const struct image image = {
    .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
             .e_shoff = offsetof(struct image, sections),
             .e_shnum = 5,
             .e_shstrndx = 1},
    .sections = {{0},
                 {.sh_type = SHT_STRTAB, PLACE(names)},
                 {.sh_type = SHT_SYMTAB, PLACE(symbols), .sh_link = 1},
                 {.sh_type = SHT_DYNSYM, PLACE(symbols), .sh_link = 1},
                 {NOTE, SHT_NOTE, .sh_addr = 0x300, .sh_offset = offsetof(struct image, note),
                  .sh_size = 20, .sh_addralign = 4}},
    .symbols = {{0},
                {UNIT, ELF64_ST_INFO(STB_LOCAL, STT_FILE), 0, SHN_ABS, 0, 0},
                {HELPER, ELF64_ST_INFO(STB_LOCAL, STT_FUNC), 0, 1, 0x20000, 16},
                {OBSCURE_RUN, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, 0x1100, 32},
                {RUN, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, 0x1100, 32},
                {PUTS, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, SHN_UNDEF, 0x1000, 0},
                {TABLE, ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), 0, 1, 0x4000, 8}},
    .note = {4, 4, NT_GNU_BUILD_ID},
    .note_text = {'G', 'N', 'U', 0, 'b', 'e', 'e', 'f'},
    .names = NAMES,
};

static const struct span whole = {&image, sizeof image};

static bool is_text(struct span span, const char *text)
{
    return span_equal(span, span_of_text(text));
}

Test(elf, sections_exports_and_the_build_id)
{
    struct elf_section section;
    uint64_t offset;
    cr_expect(is_text(elf_build_id(whole), "beef"));
    cr_expect(elf_find_section(whole, ".note", &section) && section.address == 0x300);
    cr_expect(!elf_find_section(whole, ".text", &section));
    cr_expect(elf_find_export(whole, span_of_text("__run"), &offset) && offset == 0x1100);
    cr_expect(!elf_find_export(whole, span_of_text("puts"), &offset));
}

Test(elf, functions_by_offset)
{
    struct symbol_table symbols;
    cr_assert(elf_read_symbols(&symbols, whole));
    struct symbol function;
    struct buffer aliases = {0};
    cr_assert(symbol_table_at(&symbols, 0x111f, &function, &aliases));
    cr_expect(is_text(function.symbol, "run") && is_text(function.unit, "") &&
              function.offset == 0x1100 && is_text(buffer_span(&aliases), "__run"));
    cr_expect(symbol_table_at(&symbols, 0x20000, &function, NULL) &&
              is_text(function.symbol, "helper") && is_text(function.unit, "a.c"));
    cr_expect(symbol_table_at(&symbols, 0x1000, &function, NULL) && function.is_import);
    cr_expect(!symbol_table_at(&symbols, 0xfff, &function, NULL));
    cr_expect(!symbol_table_at(&symbols, 0x1120, &function, NULL));
    cr_expect(!symbol_table_at(&symbols, 0x4000, &function, NULL));
    buffer_deinit(&aliases);
    symbol_table_deinit(&symbols);
}

/* A process of three modules, listed newest first: two libraries that export `puts` where the
 * program has `run`, and the program, which imports it. */
enum { MODULES = 3, MODULE_BYTES = 0x100000 };

struct test_module {
    struct image image;
    struct symbol_table symbols;
};

static bool next_module(void *context, struct resolver_module *module)
{
    uint64_t id = module->handle ? module->id - 1 : MODULES;
    if (id == 0)
        return false;
    *module =
        (struct resolver_module){(struct test_module *)context + id - 1, id, id * MODULE_BYTES,
                                 (id + 1) * MODULE_BYTES, id * MODULE_BYTES};
    return true;
}

static struct span image_of(void *context, void *module)
{
    (void)context;
    return (struct span){&((struct test_module *)module)->image, sizeof image};
}

static const struct symbol_table *symbols_of(void *context, void *module)
{
    (void)context;
    return &((struct test_module *)module)->symbols;
}

Test(elf, the_resolver_follows_an_import_to_the_oldest_module_that_exports_it)
{
    struct test_module modules[MODULES];
    for (size_t i = 0; i < MODULES; i++) {
        modules[i].image = image;
        if (i > 0)
            modules[i].image.symbols[4].st_name = PUTS;
        cr_assert(elf_read_symbols(&modules[i].symbols, image_of(NULL, &modules[i])));
    }
    struct resolver resolver = {next_module, image_of, symbols_of, modules, NULL};
    struct buffer aliases = {0};
    struct resolved_function found = resolver_find(&resolver, MODULE_BYTES + 0x1000, &aliases);
    cr_expect(found.module == &modules[1] && found.function.offset == 0x1100 &&
              is_text(found.function.symbol, "puts") && is_text(buffer_span(&aliases), "__run"));
    found = resolver_find(&resolver, 3 * MODULE_BYTES + 0x20005, NULL);
    cr_expect(found.module == &modules[2] && found.is_known && found.bytes_from_start == 5 &&
              is_text(found.function.symbol, "helper"));
    found = resolver_find(&resolver, MODULE_BYTES + 0x1120, NULL);
    cr_expect(found.module == &modules[0] && !found.is_known && found.function.offset == 0x1120);
    found = resolver_find(&resolver, 4 * MODULE_BYTES, NULL);
    cr_expect(!found.module && !found.is_known && found.function.offset == 4 * MODULE_BYTES);
    buffer_deinit(&aliases);
    for (size_t i = 0; i < MODULES; i++)
        symbol_table_deinit(&modules[i].symbols);
}

static bool is_inside(struct span part, const uint8_t *start, size_t bytes)
{
    const uint8_t *data = part.data;
    return part.bytes == 0 || (data >= start && data + part.bytes <= start + bytes);
}

/* The copy has exactly its size, so that a sanitizer sees any read beyond it. */
static bool stays_inside(size_t bytes, size_t flipped_bit)
{
    uint8_t *copy = malloc(bytes);
    if (!copy)
        return false;
    memcpy(copy, &image, bytes);
    if (flipped_bit < bytes * 8)
        copy[flipped_bit / 8] ^= (uint8_t)(1 << flipped_bit % 8);
    struct span damaged = {copy, bytes};
    struct symbol_table symbols;
    bool is_safe =
        elf_read_symbols(&symbols, damaged) && is_inside(elf_build_id(damaged), copy, bytes);
    struct symbol function;
    if (symbol_table_at(&symbols, 0x20000, &function, NULL))
        is_safe &= is_inside(function.symbol, copy, bytes) && is_inside(function.unit, copy, bytes);
    struct elf_section section;
    if (elf_find_section(damaged, ".note", &section))
        is_safe &= is_inside(section.bytes, copy, bytes);
    symbol_table_deinit(&symbols);
    free(copy);
    return is_safe;
}

Test(elf, no_cut_or_flip_leads_outside_the_image)
{
    size_t wrong = 0;
    for (size_t bytes = 1; bytes < sizeof image; bytes++)
        wrong += !stays_inside(bytes, SIZE_MAX);
    for (size_t bit = 0; bit < sizeof image * 8; bit++)
        wrong += !stays_inside(sizeof image, bit);
    expect_u64(wrong, 0);
}
