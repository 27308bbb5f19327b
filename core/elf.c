#include "core/elf.h"

#include <elf.h>
#include <string.h>

#include "core/cursor.h"
#include "core/memory.h"

struct elf_entry {
    uint64_t offset;
    uint32_t symbol; /* index in the table */
    uint32_t unit;   /* offset of its source file's name, or 0 */
};

static struct span slice(struct span whole, uint64_t offset, uint64_t bytes)
{
    struct cursor cursor = cursor_over(whole);
    cursor_take(&cursor, offset);
    return cursor_take(&cursor, bytes);
}

static bool copy_out(void *out, struct span whole, uint64_t offset, size_t bytes)
{
    struct span part = slice(whole, offset, bytes);
    if (part.bytes == bytes)
        memcpy(out, part.data, bytes);
    return part.bytes == bytes;
}

static struct span text_at(struct span strings, uint64_t offset)
{
    struct span text = slice(strings, offset, strings.bytes - offset);
    size_t bytes = 0;
    while (bytes < text.bytes && ((const char *)text.data)[bytes])
        bytes++;
    return (struct span){text.data, bytes};
}

struct sections {
    struct span image, headers;
    uint64_t names_index;
};

/* Counts too large for the file header stand in section 0. */
static struct sections sections_of(struct span image)
{
    Elf64_Ehdr file;
    Elf64_Shdr first;
    if (!copy_out(&file, image, 0, sizeof file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_ident[EI_CLASS] != ELFCLASS64 || file.e_shoff == 0 ||
        !copy_out(&first, image, file.e_shoff, sizeof first))
        return (struct sections){0};
    uint64_t count = file.e_shnum ? file.e_shnum : (uint32_t)first.sh_size;
    return (struct sections){image, slice(image, file.e_shoff, count * sizeof first),
                             file.e_shstrndx == SHN_XINDEX ? first.sh_link : file.e_shstrndx};
}

static bool section_header(const struct sections *sections, uint64_t index, Elf64_Shdr *header)
{
    return copy_out(header, sections->headers, index * sizeof *header, sizeof *header);
}

static struct span section_bytes(const struct sections *sections, uint64_t index)
{
    Elf64_Shdr header;
    if (!section_header(sections, index, &header) || header.sh_type == SHT_NOBITS)
        return (struct span){0};
    return slice(sections->image, header.sh_offset, header.sh_size);
}

bool elf_find_section(struct span image, const char *name, struct elf_section *section)
{
    struct sections sections = sections_of(image);
    struct span names = section_bytes(&sections, sections.names_index);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++) {
        if (span_equal(text_at(names, header.sh_name), span_of_text(name))) {
            *section = (struct elf_section){header.sh_addr, section_bytes(&sections, i)};
            return true;
        }
    }
    return false;
}

static void copy_part(struct span image, struct span part, uint8_t *copy)
{
    if (part.bytes)
        memcpy(copy + ((const uint8_t *)part.data - (const uint8_t *)image.data), part.data,
               part.bytes);
}

void elf_copy_names(struct span image, uint8_t *copy)
{
    struct sections sections = sections_of(image);
    copy_part(image, slice(image, 0, sizeof(Elf64_Ehdr)), copy);
    copy_part(image, sections.headers, copy);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++)
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ||
            header.sh_type == SHT_STRTAB || header.sh_type == SHT_NOTE)
            copy_part(image, section_bytes(&sections, i), copy);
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

static bool find_table(struct span image, uint32_t type, struct elf_symbols *symbols)
{
    struct sections sections = sections_of(image);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++) {
        if (header.sh_type == type) {
            symbols->table = section_bytes(&sections, i);
            symbols->names = section_bytes(&sections, header.sh_link);
            return true;
        }
    }
    return false;
}

static bool read_symbol(const struct elf_symbols *symbols, uint64_t index, Elf64_Sym *symbol)
{
    return copy_out(symbol, symbols->table, index * sizeof *symbol, sizeof *symbol);
}

static bool is_function(const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_value != 0;
}

/* A stable radix sort, through the second half of the array. */
static void sort_entries(struct elf_symbols *symbols, uint64_t used_bits)
{
    struct elf_entry *from = symbols->entries;
    struct elf_entry *to = from + symbols->capacity / 2;
    for (unsigned shift = 0; shift < 64 && used_bits >> shift; shift += 8) {
        uint32_t starts[257] = {0};
        for (size_t i = 0; i < symbols->count; i++)
            starts[(from[i].offset >> shift & 0xff) + 1]++;
        for (size_t i = 1; i < 256; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < symbols->count; i++)
            to[starts[from[i].offset >> shift & 0xff]++] = from[i];
        struct elf_entry *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != symbols->entries)
        memcpy(symbols->entries, from, symbols->count * sizeof *from);
}

bool elf_symbols_init(struct elf_symbols *symbols, struct span image)
{
    *symbols = (struct elf_symbols){0};
    if (!find_table(image, SHT_SYMTAB, symbols) && !find_table(image, SHT_DYNSYM, symbols))
        return true;
    uint32_t total = (uint32_t)(symbols->table.bytes / sizeof(Elf64_Sym));
    if (total == 0)
        return true;
    symbols->entries = memory_resize(NULL, 0, 2 * (size_t)total * sizeof *symbols->entries);
    if (!symbols->entries)
        return false;
    symbols->capacity = 2 * (size_t)total;

    uint32_t unit = 0;
    uint64_t used_bits = 0;
    Elf64_Sym symbol;
    for (uint32_t i = 0; i < total && read_symbol(symbols, i, &symbol); i++) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE)
            unit = symbol.st_name;
        if (!is_function(&symbol))
            continue;
        /* Linkers make hidden functions local, and list them after an unrelated file. */
        bool is_static = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL &&
                         ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
        symbols->entries[symbols->count++] =
            (struct elf_entry){symbol.st_value, i, is_static ? unit : 0};
        used_bits |= symbol.st_value;
    }
    sort_entries(symbols, used_bits);
    return true;
}

void elf_symbols_deinit(struct elf_symbols *symbols)
{
    if (symbols->entries)
        memory_resize(symbols->entries, symbols->capacity * sizeof *symbols->entries, 0);
    *symbols = (struct elf_symbols){0};
}

/* Without the version that .symtab appends after '@'. */
static struct span name_of(const struct elf_symbols *symbols, const Elf64_Sym *symbol)
{
    struct span name = text_at(symbols->names, symbol->st_name);
    for (size_t i = 1; i < name.bytes; i++)
        if (((const char *)name.data)[i] == '@')
            name.bytes = i;
    return name;
}

struct elf_function elf_function_by_index(const struct elf_symbols *symbols, size_t index)
{
    const struct elf_entry *entry = &symbols->entries[index];
    Elf64_Sym symbol = {0};
    read_symbol(symbols, entry->symbol, &symbol);
    return (struct elf_function){
        .offset = entry->offset,
        .bytes = symbol.st_size,
        .symbol = name_of(symbols, &symbol),
        .unit = entry->unit ? text_at(symbols->names, entry->unit) : (struct span){0},
        .is_import = symbol.st_shndx == SHN_UNDEF,
    };
}

/* Of several names for one address, users know the one without a suffix or leading underscores. */
static size_t obscurity(struct span name)
{
    const char *text = name.data;
    size_t score = 0;
    while (score < name.bytes && text[score] == '_')
        score++;
    for (size_t i = 0; i < name.bytes; i++)
        score += text[i] == '.' ? 100 : 0;
    return score;
}

bool elf_function_at(const struct elf_symbols *symbols, uint64_t offset,
                     struct elf_function *function, struct buffer *aliases)
{
    size_t end = 0;
    for (size_t high = symbols->count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (symbols->entries[middle].offset <= offset)
            end = middle + 1;
        else
            high = middle;
    }
    if (end == 0)
        return false;
    size_t first = end - 1;
    while (first > 0 && symbols->entries[first - 1].offset == symbols->entries[first].offset)
        first--;

    *function = elf_function_by_index(symbols, first);
    for (size_t i = first + 1; i < end; i++) {
        struct elf_function other = elf_function_by_index(symbols, i);
        if (obscurity(other.symbol) < obscurity(function->symbol))
            *function = other;
    }
    if (offset != function->offset && offset - function->offset >= function->bytes)
        return false;

    bool separate = false;
    for (size_t i = first; aliases && i < end; i++) {
        struct span other = elf_function_by_index(symbols, i).symbol;
        if (span_equal(other, function->symbol))
            continue;
        if (separate)
            buffer_put(aliases, "", 1);
        buffer_put(aliases, other.data, other.bytes);
        separate = true;
    }
    return true;
}

bool elf_find_export(struct span image, struct span name, uint64_t *offset)
{
    struct elf_symbols symbols = {0};
    if (!find_table(image, SHT_DYNSYM, &symbols))
        return false;
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_symbol(&symbols, i, &symbol); i++) {
        if (is_function(&symbol) && symbol.st_shndx != SHN_UNDEF &&
            span_equal(name_of(&symbols, &symbol), name)) {
            *offset = symbol.st_value;
            return true;
        }
    }
    return false;
}
