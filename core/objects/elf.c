#include "core/objects/elf.h"

#include "core/names/fortran_name.h"
#include "core/names/function_name.h"
#include "core/objects/elf_ifunc.h"
#include "core/objects/elf_imports.h"
#include "core/objects/elf_sections.h"
#include "core/objects/fortran_dwarf.h"

struct elf_symbols {
    struct span table, names;
    bool is_32_bit;
};

bool elf_find_section(struct span image, const char *name, struct elf_section *section)
{
    struct sections sections = sections_of(image);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++) {
        if (span_equal(section_name(&sections, &header), span_of_text(name))) {
            *section = (struct elf_section){header.sh_addr, section_bytes(&sections, i)};
            return true;
        }
    }
    return false;
}

struct span elf_build_id_in_notes(struct span notes, size_t alignment)
{
    size_t mask = alignment == 8 ? 7 : 3;
    struct cursor cursor = cursor_over(notes);
    while (cursor.left) {
        uint64_t name_bytes = cursor_fixed(&cursor, 4);
        uint64_t content_bytes = cursor_fixed(&cursor, 4);
        uint64_t type = cursor_fixed(&cursor, 4);
        struct span name = cursor_take(&cursor, name_bytes);
        cursor_take(&cursor, (cursor.left - notes.bytes) & mask);
        struct span content = cursor_take(&cursor, content_bytes);
        if (type == NT_GNU_BUILD_ID && span_equal(name, (struct span){"GNU", 4}))
            return content;
        cursor_take(&cursor, (cursor.left - notes.bytes) & mask);
    }
    return (struct span){0};
}

struct span elf_build_id(struct span image)
{
    struct sections sections = sections_of(image);
    struct span id = {0};
    Elf64_Shdr header;
    for (uint64_t i = 0; id.bytes == 0 && section_header(&sections, i, &header); i++)
        if (header.sh_type == SHT_NOTE)
            id = elf_build_id_in_notes(section_bytes(&sections, i), header.sh_addralign);
    return id;
}

static bool find_table(struct span image, uint32_t type, struct elf_symbols *listing)
{
    struct sections sections = sections_of(image);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++) {
        if (header.sh_type == type) {
            listing->table = section_bytes(&sections, i);
            listing->is_32_bit = sections.is_32_bit;
            listing->names = section_bytes(&sections, header.sh_link);
            return true;
        }
    }
    return false;
}

static bool read_symbol(const struct elf_symbols *listing, uint64_t index, Elf64_Sym *symbol)
{
    Elf32_Sym narrow;
    if (!listing->is_32_bit)
        return span_copy_out(symbol, listing->table, index * sizeof *symbol, sizeof *symbol);
    if (!span_copy_out(&narrow, listing->table, index * sizeof narrow, sizeof narrow))
        return false;
    *symbol = (Elf64_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
                          narrow.st_shndx, narrow.st_value, narrow.st_size};
    return true;
}

static bool is_function(const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_value != 0;
}

/* Every Fortran program has one of these symbols. So does a Fortran library that calls its
 * compiler's runtime, or that still lists its source files. This check spares all other modules a
 * pass over their DWARF. */
static bool has_fortran(const struct elf_symbols *listing)
{
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_symbol(listing, i, &symbol); i++) {
        struct span name = span_from(listing->names, symbol.st_name);
        if (span_starts_with(name, "_gfortran_") || span_starts_with(name, "_Fortran") ||
            span_starts_with(name, "MAIN__"))
            return true;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FILE)
            continue;
        name = span_text_at(name, 0);
        size_t dot = name.bytes;
        while (dot && span_fixed(name, dot - 1, 1) != '.')
            dot--;
        /* Flang calls every file FIRModule. The extensions are .f, .F90, .for and the like. */
        if (dot ? (span_fixed(name, dot, 1) | ' ') == 'f' : span_starts_with(name, "FIRModule"))
            return true;
    }
    return false;
}

void elf_copy_names(struct span image, uint8_t *copy)
{
    struct sections sections = sections_of(image);
    copy_part(image, span_slice(image, 0, sizeof(Elf64_Ehdr)), copy);
    copy_part(image, sections.headers, copy);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++)
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ||
            header.sh_type == SHT_STRTAB || header.sh_type == SHT_NOTE)
            copy_part(image, section_bytes(&sections, i), copy);
    elf_ifunc_copy(image, copy);
    elf_imports_copy(image, copy);
    struct elf_symbols listing;
    if (find_table(image, SHT_SYMTAB, &listing) && has_fortran(&listing))
        fortran_dwarf_copy(image, copy);
}

/* The linker mold gives each PLT slot a symbol, which would hide the import that the slot stands
 * for. */
static bool is_name_of_slot(const struct elf_symbols *listing, const Elf64_Sym *symbol)
{
    struct span name =
        symbol->st_size ? (struct span){0} : span_text_at(listing->names, symbol->st_name);
    return span_ends_with(name, "$plt") || span_ends_with(name, "$pltgot");
}

/* An IFUNC's symbol has the address of its resolver function. If the resolver has a symbol of its
 * own, the IFUNC must not become an alias of it. */
static bool is_at_function(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    struct symbol resolver;
    return symbol_table_at(table, symbol->st_value, &resolver, NULL) &&
           resolver.offset == symbol->st_value;
}

/* Adds the symbols of one type. Returns whether the listing has any IFUNC. */
static bool add_symbols(struct symbol_table *table, const struct elf_symbols *listing,
                        unsigned type)
{
    bool has_ifunc = false;
    uint32_t unit = 0;
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_symbol(listing, i, &symbol); i++) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE)
            unit = symbol.st_name;
        has_ifunc |= ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
        if (ELF64_ST_TYPE(symbol.st_info) != type || !symbol.st_value ||
            is_name_of_slot(listing, &symbol) ||
            (type == STT_GNU_IFUNC && is_at_function(table, &symbol)))
            continue;
        /* Linkers turn hidden functions into local ones and list them after an unrelated file, so
         * only a function with default visibility belongs to the file before it. */
        bool is_static = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL &&
                         ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
        uint32_t flags = SYMBOL_VERSIONED | (symbol.st_shndx == SHN_UNDEF ? SYMBOL_IMPORT : 0);
        symbol_table_add(table, (struct symbol_entry){symbol.st_value, (uint32_t)symbol.st_size,
                                                      symbol.st_name, is_static ? unit : 0, flags});
    }
    return has_ifunc;
}

/* Appends a Fortran procedure's name to its symbols. New text cannot go into the mapped file, so
 * the table's own text starts as a copy of the file's names. That keeps the offsets of all other
 * entries valid. */
static void add_source_name(void *context, uint64_t offset, struct span name)
{
    struct symbol_table *table = context;
    struct symbol_entry *entries = (void *)table->entries.data;
    size_t at = 0;
    for (size_t high = table->count; at < high;) {
        size_t middle = at + (high - at) / 2;
        if (entries[middle].offset < offset)
            at = middle + 1;
        else
            high = middle;
    }
    /* An entry that was renamed before points past the file's names. Its symbol reads as empty
     * until the table is sorted again, so it is not renamed twice. */
    for (; at < table->count && entries[at].offset == offset; at++) {
        struct span symbol = symbol_table_item(table, at).symbol;
        if (!symbol.bytes || span_equal(symbol, name) || fortran_name_is_mangled(symbol))
            continue;
        if (!table->text.bytes)
            buffer_put(&table->text, table->names.data, table->names.bytes);
        entries[at].name = symbol_table_keep(table, symbol);
        buffer_put(&table->text, &(char){SOURCE_NAME_MARK}, 1);
        buffer_put(&table->text, name.data, name.bytes);
    }
}

bool elf_read_symbols(struct symbol_table *table, struct span image)
{
    struct elf_symbols listing = {0};
    bool is_stripped = !find_table(image, SHT_SYMTAB, &listing);
    if (is_stripped)
        find_table(image, SHT_DYNSYM, &listing);
    *table = (struct symbol_table){.names = listing.names};
    bool has_ifunc = add_symbols(table, &listing, STT_FUNC);
    if (!symbol_table_sort(table))
        return false;
    if (has_ifunc)
        add_symbols(table, &listing, STT_GNU_IFUNC);
    if (has_ifunc && !symbol_table_sort(table))
        return false;
    if (is_stripped || !has_fortran(&listing))
        return true;
    bool is_whole = fortran_dwarf_visit(image, add_source_name, table);
    table->text.failed |= !is_whole;
    return symbol_table_sort(table);
}

/* Assemblers and linkers give each entry's code as a 32-bit distance and a 32-bit size. */
bool elf_read_unwind_extents(struct symbol_table *table, struct span image)
{
    *table = (struct symbol_table){0};
    struct elf_section frames = {0};
    elf_find_section(image, ".eh_frame", &frames);
    for (uint64_t at = 0, bytes; (bytes = span_fixed(frames.bytes, at, 4)); at += 4 + bytes) {
        uint64_t distance = (uint64_t)(int32_t)span_fixed(frames.bytes, at + 8, 4);
        if (span_fixed(frames.bytes, at + 4, 4))
            symbol_table_add(table, (struct symbol_entry){
                                        .offset = frames.address + at + 8 + distance,
                                        .bytes = (uint32_t)span_fixed(frames.bytes, at + 12, 4),
                                        .unit = (uint32_t)at});
    }
    return symbol_table_sort(table);
}

static bool find_export(struct span image, struct span name, bool (*is_of_kind)(const Elf64_Sym *),
                        uint64_t *offset)
{
    struct elf_symbols listing = {0};
    if (!find_table(image, SHT_DYNSYM, &listing))
        return false;
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_symbol(&listing, i, &symbol); i++) {
        if (is_of_kind(&symbol) && symbol.st_shndx != SHN_UNDEF &&
            span_equal(span_text_at(listing.names, symbol.st_name), name)) {
            *offset = symbol.st_value;
            return true;
        }
    }
    return false;
}

bool elf_find_export(struct span image, struct span name, uint64_t *offset)
{
    return find_export(image, name, is_function, offset);
}

bool elf_find_sole_export(struct span image, struct span name, uint64_t *offset)
{
    struct elf_symbols listing = {0};
    if (!elf_find_export(image, name, offset) || !find_table(image, SHT_DYNSYM, &listing))
        return false;
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_symbol(&listing, i, &symbol); i++)
        if ((symbol.st_value != *offset || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) &&
            span_equal(span_text_at(listing.names, symbol.st_name), name))
            return false;
    return true;
}

static bool is_variable(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

bool elf_find_variable(struct span image, struct span name, uint64_t *offset)
{
    return find_export(image, name, is_variable, offset);
}
