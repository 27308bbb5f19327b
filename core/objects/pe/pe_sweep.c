#include "core/objects/pe/pe_sweep.h"

#include "core/base/cursor.h"
#include "core/base/memory.h"
#include "core/code/x86_extent.h"

struct marked {
    uint64_t offset, bytes;
    uint8_t *marks;
};

static struct symbol_entry *entry_at(const struct symbol_table *table, size_t index)
{
    return (struct symbol_entry *)(void *)table->entries.data + index;
}

static struct span file_bytes_at(void *pe, uint64_t address)
{
    return pe_bytes_at(pe, address - ((const struct pe *)pe)->preferred_base);
}

static void mark(struct marked code, uint64_t start, uint64_t end, enum x86_mark value)
{
    for (uint64_t at = start - code.offset; at < code.bytes && at + code.offset < end; at++)
        code.marks[at] = (uint8_t)value;
}

static uint64_t next_mark(struct marked code, uint64_t offset)
{
    while (offset - code.offset < code.bytes && code.marks[offset - code.offset] < X86_LIKELY_START)
        offset++;
    return offset;
}

static void extend_functions(struct marked code, struct symbol_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct symbol_entry *entry = entry_at(table, i);
        uint64_t start = entry->offset, end = start + (entry->bytes ? entry->bytes : 1);
        if (start - code.offset < code.bytes && code.marks[start - code.offset] != X86_SKIPPED &&
            !(entry->flags & SYMBOL_THUNK))
            entry->bytes = (uint32_t)(next_mark(code, end) - start);
    }
}

static void add_unnamed(struct marked code, struct symbol_table *table)
{
    struct symbol known;
    for (uint64_t at = code.offset; (at = next_mark(code, at)) - code.offset < code.bytes; at++) {
        if (code.marks[at - code.offset] != X86_SKIPPED &&
            !symbol_table_at(table, at, &known, NULL))
            symbol_table_add(table, (struct symbol_entry){
                                        at, (uint32_t)(next_mark(code, at + 1) - at), 0, 0, 0});
    }
}

static bool sweep_section(struct pe pe, const struct pe_section *section,
                          struct symbol_table *table)
{
    struct marked code = {section->offset, section->contents.bytes,
                          memory_resize(NULL, 0, section->contents.bytes)};
    if (!code.marks)
        return false;
    for (size_t i = 0; i < table->count; i++)
        mark(code, entry_at(table, i)->offset, entry_at(table, i)->offset + 1, X86_START);
    struct span parts = pe_directory(&pe, PE_FUNCTIONS);
    struct pe_function part;
    uint32_t marked_end = 0;
    for (uint64_t at = 0; span_copy_out(&part, parts, at, sizeof part); at += sizeof part) {
        mark(code, part.start > marked_end ? part.start : marked_end, part.end, X86_SKIPPED);
        marked_end = part.end > marked_end ? part.end : marked_end;
    }
    x86_mark_starts(section->contents, pe.preferred_base + code.offset, pe.is_32,
                    (struct address_space){file_bytes_at, &pe}, code.marks);
    extend_functions(code, table);
    add_unnamed(code, table);
    memory_resize(code.marks, code.bytes, 0);
    return symbol_table_sort(table);
}

bool pe_sweep_functions(const struct pe *pe, struct symbol_table *table)
{
    struct pe_section section;
    for (size_t i = 0; pe_section(pe, i, &section); i++)
        if (section.is_code && section.contents.bytes && !sweep_section(*pe, &section, table))
            return false;
    return true;
}
