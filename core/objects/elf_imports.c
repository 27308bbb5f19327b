#include "core/objects/elf_imports.h"

#include "core/objects/elf_sections.h"

struct dynamic_symbols {
    uint64_t address;
    struct span table, names;
};

static struct dynamic_symbols dynamic_symbols_of(const struct sections *sections)
{
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(sections, i, &header); i++)
        if (header.sh_type == SHT_DYNSYM)
            return (struct dynamic_symbols){header.sh_addr, section_bytes(sections, i),
                                            section_bytes(sections, header.sh_link)};
    return (struct dynamic_symbols){0};
}

static bool read_symbol(const struct dynamic_symbols *symbols, uint64_t index, Elf64_Sym *symbol)
{
    return span_copy_out(symbol, symbols->table, index * sizeof *symbol, sizeof *symbol);
}

static bool is_function(const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/* Calls `visit` with the bytes of each relocation that fills an import. */
static void each_relocation(const struct sections *sections,
                            bool (*visit)(void *context, struct span relocation), void *context)
{
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(sections, i, &header); i++) {
        if (header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
            continue;
        for (struct cursor table = cursor_over(section_bytes(sections, i)); table.left;) {
            struct span entry = cursor_take(&table, sizeof(Elf64_Rela));
            uint64_t type = span_fixed(entry, offsetof(Elf64_Rela, r_info), 4);
            if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
                 type == R_X86_64_IRELATIVE) &&
                !visit(context, entry))
                return;
        }
    }
}

struct import_walk {
    struct dynamic_symbols symbols;
    bool (*visit)(void *context, const struct elf_import *);
    void *context;
};

/* A function that the linker did not find has no type. */
static bool visit_import(void *context, struct span relocation)
{
    const struct import_walk *walk = context;
    Elf64_Rela entry;
    Elf64_Sym symbol;
    if (!span_copy_out(&entry, relocation, 0, sizeof entry) ||
        !read_symbol(&walk->symbols, ELF64_R_SYM(entry.r_info), &symbol) ||
        (!is_function(&symbol) && ELF64_ST_TYPE(symbol.st_info) != STT_NOTYPE))
        return true;
    return walk->visit(walk->context,
                       &(struct elf_import){entry.r_offset,
                                            span_text_at(walk->symbols.names, symbol.st_name),
                                            symbol.st_shndx != SHN_UNDEF || !symbol.st_name});
}

void elf_each_import(struct span image, bool (*visit)(void *context, const struct elf_import *),
                     void *context)
{
    struct sections sections = sections_of(image);
    each_relocation(&sections, visit_import,
                    &(struct import_walk){dynamic_symbols_of(&sections), visit, context});
}

void elf_each_export(struct span image,
                     bool (*visit)(void *context, struct span name, uint64_t entry_offset),
                     void *context)
{
    struct sections sections = sections_of(image);
    struct dynamic_symbols symbols = dynamic_symbols_of(&sections);
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_symbol(&symbols, i, &symbol); i++)
        if (is_function(&symbol) && symbol.st_shndx != SHN_UNDEF &&
            !visit(context, span_text_at(symbols.names, symbol.st_name),
                   symbols.address + i * sizeof symbol))
            return;
}

static bool match_export(void *context, struct span name, uint64_t entry_offset)
{
    struct elf_import *wanted = context;
    if (span_equal(name, wanted->name))
        wanted->offset = entry_offset;
    return !wanted->offset;
}

bool elf_find_export_entry(struct span image, struct span name, uint64_t *offset)
{
    struct elf_import wanted = {.name = name};
    elf_each_export(image, match_export, &wanted);
    *offset = wanted.offset;
    return wanted.offset != 0;
}

static bool match_import(void *context, const struct elf_import *import)
{
    struct elf_import *wanted = context;
    if (import->offset == wanted->offset)
        wanted->name = import->name;
    return !wanted->name.bytes;
}

struct span elf_name_at(struct span image, uint64_t offset)
{
    struct sections sections = sections_of(image);
    struct elf_import wanted = {.offset = offset};
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++) {
        if (!(header.sh_flags & SHF_ALLOC) || offset - header.sh_addr >= header.sh_size)
            continue;
        struct dynamic_symbols symbols = dynamic_symbols_of(&sections);
        Elf64_Sym symbol;
        if (header.sh_type == SHT_DYNSYM && (offset - header.sh_addr) % sizeof symbol == 0 &&
            read_symbol(&symbols, (offset - header.sh_addr) / sizeof symbol, &symbol))
            return span_text_at(symbols.names, symbol.st_name);
        if (span_starts_with(section_name(&sections, &header), ".got"))
            elf_each_import(image, match_import, &wanted);
    }
    return wanted.name;
}

struct copying {
    struct span image;
    uint8_t *copy;
};

static bool copy_relocation(void *context, struct span relocation)
{
    const struct copying *copying = context;
    copy_part(copying->image, relocation, copying->copy);
    return true;
}

void elf_imports_copy(struct span image,
                      uint8_t *copy) /* NOLINT(readability-non-const-parameter) */
{
    struct sections sections = sections_of(image);
    each_relocation(&sections, copy_relocation, &(struct copying){image, copy});
}
