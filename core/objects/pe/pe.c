#include "core/objects/pe/pe.h"

#include "core/base/cursor.h"
#include "core/code/x86_leaf.h"

enum {
    FILE_HEADER_BYTES = 24,
    SECTION_BYTES = 40,
    SYMBOL_BYTES = 18,
    DEBUG_ENTRY_BYTES = 28,
    MAGIC_64 = 0x20b,
    SECTION_EXECUTES = 0x20000000,
    DEBUG_CODEVIEW = 2,
    UNWIND_CHAINED = 4 << 3,
    TYPE_FUNCTION = 0x20,
    CLASS_STATIC = 3,
    CLASS_FILE = 103,
    /* No linker makes more sections. The limit keeps a damaged file from slowing down each
     * lookup. */
    MOST_SECTIONS = 96,
    LONGEST_CHAIN = 32,
};

/* The first bytes of instructions, as little-endian numbers. */
enum { JUMP = 0xe9, JUMP_BYTES = 5, JUMP_BY_POINTER = 0x25ff, STUB_BYTES = 6 };

struct pe pe_of(struct span image, bool is_loaded)
{
    struct span header = span_from(image, span_fixed(image, 0x3c, 4));
    if (!span_equal(span_slice(image, 0, 2), span_of_text("MZ")) ||
        !span_equal(span_slice(header, 0, 4), (struct span){"PE\0", 4}))
        return (struct pe){0};
    struct span optional = span_slice(header, FILE_HEADER_BYTES, span_fixed(header, 20, 2));
    bool is_64 = span_fixed(optional, 0, 2) == MAGIC_64;
    uint64_t count = span_fixed(header, 6, 2);
    return (struct pe){
        .image = image,
        .header = header,
        .directories = span_from(optional, is_64 ? 112 : 96),
        .sections = span_slice(header, FILE_HEADER_BYTES + optional.bytes,
                               (count < MOST_SECTIONS ? count : MOST_SECTIONS) * SECTION_BYTES),
        .preferred_base = is_64 ? span_fixed(optional, 24, 8) : span_fixed(optional, 28, 4),
        .loaded_bytes = span_fixed(optional, 56, 4),
        .is_loaded = is_loaded,
        .is_32 = !is_64,
    };
}

static struct span coff_symbols(const struct pe *pe)
{
    uint64_t start = pe->is_loaded ? 0 : span_fixed(pe->header, 12, 4);
    return span_slice(pe->image, start, start ? span_fixed(pe->header, 16, 4) * SYMBOL_BYTES : 0);
}

bool pe_has_coff_symbols(const struct pe *pe)
{
    return coff_symbols(pe).bytes != 0;
}

static struct span long_name(const struct pe *pe, uint64_t offset)
{
    uint64_t start = pe->is_loaded ? 0 : span_fixed(pe->header, 12, 4);
    return start ? span_text_at(pe->image, start + coff_symbols(pe).bytes + offset)
                 : (struct span){0};
}

/* A section name of more than eight letters is stored as a slash and its decimal offset in the
 * string table. */
static struct span section_name(const struct pe *pe, struct span header)
{
    struct span name = span_text_at(span_slice(header, 0, 8), 0);
    if (span_fixed(name, 0, 1) != '/')
        return name;
    uint64_t offset = 0;
    for (size_t i = 1; i < name.bytes; i++)
        offset = offset * 10 + (span_fixed(name, i, 1) & 15);
    return long_name(pe, offset);
}

static bool unnamed_section(const struct pe *pe, size_t index, struct pe_section *section)
{
    struct span header = span_slice(pe->sections, index * SECTION_BYTES, SECTION_BYTES);
    uint64_t bytes = span_fixed(header, 8, 4), offset = span_fixed(header, 12, 4);
    uint64_t stored_bytes = span_fixed(header, 16, 4);
    *section = (struct pe_section){
        .name = header,
        .offset = offset,
        .bytes = bytes,
        .contents = pe->is_loaded ? span_slice(pe->image, offset, bytes)
                                  : span_slice(pe->image, span_fixed(header, 20, 4),
                                               stored_bytes < bytes ? stored_bytes : bytes),
        .is_code = (span_fixed(header, 36, 4) & SECTION_EXECUTES) != 0,
        .is_writable = span_fixed(header, 36, 4) >> 31 != 0,
    };
    return header.bytes != 0;
}

bool pe_section(const struct pe *pe, size_t index, struct pe_section *section)
{
    bool exists = unnamed_section(pe, index, section);
    section->name = section_name(pe, section->name);
    return exists;
}

struct pe_section pe_section_holding(const struct pe *pe, uint64_t offset)
{
    struct pe_section section;
    for (size_t i = 0; unnamed_section(pe, i, &section); i++)
        if (offset - section.offset < section.bytes)
            return section;
    return (struct pe_section){0};
}

struct span pe_bytes_at(const struct pe *pe, uint64_t offset)
{
    struct pe_section section = pe_section_holding(pe, offset);
    return span_from(section.contents, offset - section.offset);
}

struct span pe_directory(const struct pe *pe, enum pe_directory directory)
{
    struct span entry = span_slice(pe->directories, (uint64_t)directory * 8, 8);
    return span_slice(pe_bytes_at(pe, span_fixed(entry, 0, 4)), 0, span_fixed(entry, 4, 4));
}

/* Go's linker leaves a mark at a multiple of 16 among the variables. */
bool pe_is_of_go(const struct pe *pe)
{
    struct pe_section section;
    for (size_t i = 0; unnamed_section(pe, i, &section); i++)
        for (size_t at = 0; section.is_writable && at < section.contents.bytes; at += 16)
            if (span_starts_with(span_from(section.contents, at), "\377 Go buildinf:"))
                return true;
    return false;
}

/* Returns the record that names the PDB, without its signature "RSDS": a GUID, an age and a
 * path. */
static struct span codeview_record(const struct pe *pe)
{
    for (struct cursor entries = cursor_over(pe_directory(pe, PE_DEBUG)); entries.left;) {
        struct span entry = cursor_take(&entries, DEBUG_ENTRY_BYTES);
        struct span record =
            span_slice(pe_bytes_at(pe, span_fixed(entry, 20, 4)), 0, span_fixed(entry, 16, 4));
        if (span_fixed(entry, 12, 4) == DEBUG_CODEVIEW && record.bytes >= 4 + PE_BUILD_ID_BYTES &&
            span_equal(span_slice(record, 0, 4), span_of_text("RSDS")))
            return span_from(record, 4);
    }
    return (struct span){0};
}

struct span pe_build_id(const struct pe *pe, uint8_t room[PE_BUILD_ID_BYTES])
{
    if (span_copy_out(room, codeview_record(pe), 0, PE_BUILD_ID_BYTES))
        return (struct span){room, PE_BUILD_ID_BYTES};
    fixed_store(room, span_fixed(pe->header, 8, 4), 4);
    fixed_store(room + 4, pe->loaded_bytes, 4);
    fixed_store(room + 8, span_fixed(pe->header, FILE_HEADER_BYTES + 64, 4), 4);
    return (struct span){room, pe->image.bytes ? 12 : 0};
}

struct span pe_pdb_path(const struct pe *pe)
{
    return span_text_at(codeview_record(pe), PE_BUILD_ID_BYTES);
}

bool pe_earlier_part(const struct pe *pe, struct pe_function *function)
{
    struct span info = pe_bytes_at(pe, function->unwind & ~1u);
    if (function->unwind & 1)
        return span_copy_out(function, info, 0, sizeof *function);
    uint64_t codes = (span_fixed(info, 2, 1) + 1) & ~(uint64_t)1;
    return span_fixed(info, 0, 1) & UNWIND_CHAINED &&
           span_copy_out(function, info, 4 + 2 * codes, sizeof *function);
}

static uint32_t start_of_whole(const struct pe *pe, struct pe_function part)
{
    for (int i = 0; i < LONGEST_CHAIN && pe_earlier_part(pe, &part); i++)
        continue;
    return part.start;
}

/* Adds an unnamed entry for each function in the unwind table. Later parts of a function count
 * towards its size only as long as they follow the first part without a gap. */
static void add_extents(const struct pe *pe, struct symbol_table *table)
{
    struct span entries = pe_directory(pe, PE_FUNCTIONS);
    struct pe_function whole = {0}, part = {0};
    for (uint64_t at = 0;; at += sizeof part) {
        bool is_more = span_copy_out(&part, entries, at, sizeof part);
        uint32_t start = start_of_whole(pe, part);
        if (is_more && start != part.start) {
            whole.end = start == whole.start && part.start == whole.end ? part.end : whole.end;
            continue;
        }
        if (whole.end > whole.start)
            symbol_table_add(table,
                             (struct symbol_entry){whole.start, whole.end - whole.start, 0, 0, 0});
        if (!is_more)
            return;
        whole = part;
    }
}

/* A name that is too long for its field is stored as four zero bytes and an offset in the string
 * table. */
static struct span field_name(const struct pe *pe, struct span field)
{
    return span_fixed(field, 0, 4) ? span_text_at(field, 0)
                                   : long_name(pe, span_fixed(field, 4, 4));
}

struct span pe_undecorated(struct span symbol)
{
    size_t end = 1;
    while (end < symbol.bytes && span_fixed(symbol, end, 1) != '@')
        end++;
    bool has_size = span_fixed(symbol, end + 1, 1) - '0' < 10;
    if (!span_starts_with(symbol, "_") && !(has_size && span_starts_with(symbol, "@")))
        return symbol;
    return span_slice(symbol, 1, (has_size ? end : symbol.bytes) - 1);
}

static uint32_t keep_symbol(const struct pe *pe, struct symbol_table *table, struct span symbol)
{
    return symbol_table_keep(table, pe->is_32 ? pe_undecorated(symbol) : symbol);
}

void pe_each_coff_symbol(const struct pe *pe,
                         void (*visit)(void *context, uint64_t offset, struct span name),
                         void *context)
{
    for (struct cursor symbols = cursor_over(coff_symbols(pe)); symbols.left;) {
        struct span symbol = cursor_take(&symbols, SYMBOL_BYTES);
        cursor_take(&symbols, span_fixed(symbol, 17, 1) * SYMBOL_BYTES);
        struct pe_section section;
        if (unnamed_section(pe, (uint16_t)(span_fixed(symbol, 12, 2) - 1), &section))
            visit(context, section.offset + span_fixed(symbol, 8, 4),
                  field_name(pe, span_slice(symbol, 0, 8)));
    }
}

static void add_coff_symbols(const struct pe *pe, struct symbol_table *table)
{
    uint32_t unit = 0;
    for (struct cursor symbols = cursor_over(coff_symbols(pe)); symbols.left;) {
        struct span symbol = cursor_take(&symbols, SYMBOL_BYTES);
        struct span more = cursor_take(&symbols, span_fixed(symbol, 17, 1) * SYMBOL_BYTES);
        uint64_t class = span_fixed(symbol, 16, 1);
        struct pe_section section;
        if (class == CLASS_FILE)
            unit = symbol_table_keep(table, field_name(pe, more));
        /* GCC gives no type to the symbol of a function's unlikely part. */
        struct span name = field_name(pe, span_slice(symbol, 0, 8));
        if ((span_fixed(symbol, 14, 2) == TYPE_FUNCTION || span_ends_with(name, ".cold")) &&
            unnamed_section(pe, (uint16_t)(span_fixed(symbol, 12, 2) - 1), &section) &&
            section.is_code)
            symbol_table_add(table, (struct symbol_entry){section.offset + span_fixed(symbol, 8, 4),
                                                          0, keep_symbol(pe, table, name),
                                                          class == CLASS_STATIC ? unit : 0, 0});
    }
}

/* An incremental link starts the code with five breakpoints and a table of jumps, the thunks, one
 * for each function. Wherever the program takes a function's address, it gets that of the thunk. */
struct thunks {
    uint64_t start, bytes;
};

static struct thunks find_thunks(const struct pe *pe)
{
    static const char OPENING[] = "\xcc\xcc\xcc\xcc\xcc";
    struct pe_section section;
    for (size_t i = 0; unnamed_section(pe, i, &section); i++) {
        if (!section.is_code ||
            !span_equal(span_slice(section.contents, 0, JUMP_BYTES), span_of_text(OPENING)))
            continue;
        struct thunks thunks = {section.offset + JUMP_BYTES, 0};
        while (span_fixed(section.contents, JUMP_BYTES + thunks.bytes, 1) == JUMP)
            thunks.bytes += JUMP_BYTES;
        return thunks;
    }
    return (struct thunks){0};
}

/* Returns the target of the thunk at an offset. If there is no thunk, returns the offset itself. */
static uint32_t follow_thunk(const struct pe *pe, struct thunks thunks, uint64_t offset)
{
    if (offset - thunks.start >= thunks.bytes || (offset - thunks.start) % JUMP_BYTES)
        return (uint32_t)offset;
    return (uint32_t)(offset + JUMP_BYTES + span_fixed(pe_bytes_at(pe, offset), 1, 4));
}

static void add_thunks(const struct pe *pe, struct thunks thunks, struct symbol_table *table)
{
    for (uint64_t at = thunks.start; at - thunks.start < thunks.bytes; at += JUMP_BYTES)
        symbol_table_add(
            table, (struct symbol_entry){at, follow_thunk(pe, thunks, at), 0, 0, SYMBOL_THUNK});
}

/* Gives the named export at an index. Returns false past the last one. */
static bool read_export(const struct pe *pe, uint64_t index, struct span *name, uint64_t *offset)
{
    struct span header = pe_directory(pe, PE_EXPORTS);
    struct span offsets = pe_bytes_at(pe, span_fixed(header, 28, 4));
    struct span names =
        span_slice(pe_bytes_at(pe, span_fixed(header, 32, 4)), 0, span_fixed(header, 24, 4) * 4);
    struct span indexes = pe_bytes_at(pe, span_fixed(header, 36, 4));
    *offset = span_fixed(offsets, span_fixed(indexes, index * 2, 2) * 4, 4);
    *name = span_text_at(pe_bytes_at(pe, span_fixed(names, index * 4, 4)), 0);
    return index < names.bytes / 4;
}

bool pe_find_export(const struct pe *pe, struct span name, uint64_t *offset)
{
    struct span exported;
    for (uint64_t i = 0; read_export(pe, i, &exported, offset); i++)
        if (span_equal(exported, name))
            return true;
    return false;
}

static void add_exports(const struct pe *pe, struct thunks thunks, struct symbol_table *table)
{
    struct span name;
    for (uint64_t i = 0, offset; read_export(pe, i, &name, &offset); i++) {
        offset = follow_thunk(pe, thunks, offset);
        if (pe_section_holding(pe, offset).is_code)
            symbol_table_add(
                table, (struct symbol_entry){offset, 0, symbol_table_keep(table, name), 0, 0});
    }
}

/* A leaf function has no entry in the unwind table, and its symbol has no size. The next symbol is
 * no safe limit either, because the next function may have none. So the size comes from the
 * instructions. */
static uint32_t measure_leaf(const void *pe, uint64_t offset, uint64_t limit_bytes)
{
    if (((const struct pe *)pe)->is_32)
        return 0;
    struct span code = pe_bytes_at(pe, offset);
    return (uint32_t)x86_leaf_bytes(
        span_slice(code, 0, code.bytes < limit_bytes ? code.bytes : limit_bytes));
}

/* Returns the name of the import that a stub jumps to, or an empty span. In the file, an import's
 * slot holds the offset of a two-byte number that is followed by the name. */
static struct span import_jumped_to(const struct pe *pe, uint64_t stub)
{
    uint64_t origin = pe->is_32 ? -pe->preferred_base : stub + STUB_BYTES;
    uint32_t slot = (uint32_t)(origin + span_fixed(pe_bytes_at(pe, stub), 2, 4));
    size_t slot_bytes = pe->is_32 ? 4 : 8;
    struct span slots = pe_directory(pe, PE_SLOTS), stored = pe_bytes_at(pe, slot);
    if (slot % slot_bytes || (uintptr_t)stored.data - (uintptr_t)slots.data >= slots.bytes)
        return (struct span){0};
    return span_text_at(pe_bytes_at(pe, span_fixed(stored, 0, slot_bytes)), 2);
}

/* A module refers to a DLL's function by the address of a stub that jumps to it, and the hooks get
 * that address wherever the function was inlined. Stubs often have no symbol, so this looks for
 * them in the gaps between known functions. The table must be sorted already. */
static bool add_import_stubs(const struct pe *pe, struct symbol_table *table)
{
    struct buffer stubs = {0};
    struct pe_section section;
    struct symbol holder;
    for (size_t i = 0; unnamed_section(pe, i, &section); i++) {
        const uint8_t *code = section.contents.data;
        for (size_t at = 0; section.is_code && at + STUB_BYTES <= section.contents.bytes; at++)
            if ((code[at] | code[at + 1] << 8) == JUMP_BY_POINTER &&
                !symbol_table_at(table, section.offset + at, &holder, NULL))
                buffer_put(&stubs, &(uint64_t){section.offset + at}, sizeof(uint64_t));
    }
    for (struct cursor list = cursor_over(buffer_span(&stubs)); list.left;) {
        uint64_t stub = cursor_fixed(&list, sizeof stub);
        uint32_t name = symbol_table_keep(table, import_jumped_to(pe, stub));
        if (name)
            symbol_table_add(table, (struct symbol_entry){stub, STUB_BYTES, name, 0, 0});
    }
    table->entries.failed |= stubs.failed;
    buffer_deinit(&stubs);
    return symbol_table_sort(table);
}

/* All names come from the best source that the module has: its PDB, else COFF symbols, else
 * exports. */
bool pe_read_symbols(const struct pe *pe, struct symbol_table *table)
{
    bool has_names = table->text.bytes != 0;
    struct thunks thunks = find_thunks(pe);
    add_thunks(pe, thunks, table);
    add_extents(pe, table);
    if (!has_names)
        add_coff_symbols(pe, table);
    if (!table->text.bytes)
        add_exports(pe, thunks, table);
    /* An entry at the end of each section keeps its last function from reaching further. */
    struct pe_section section;
    for (size_t i = 0; unnamed_section(pe, i, &section); i++)
        if (section.is_code)
            symbol_table_add(table,
                             (struct symbol_entry){section.offset + section.bytes, 1, 0, 0, 0});
    return symbol_table_join(table, measure_leaf, pe) && add_import_stubs(pe, table);
}
