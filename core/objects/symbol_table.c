#include "core/objects/symbol_table.h"

#include <string.h>

#include "core/base/cursor.h"
#include "core/base/memory.h"
#include "core/names/msvc/msvc_name.h"

static struct symbol_entry *entries_of(const struct symbol_table *table)
{
    return (struct symbol_entry *)(void *)table->entries.data;
}

void symbol_table_deinit(struct symbol_table *table)
{
    buffer_deinit(&table->text);
    buffer_deinit(&table->entries);
    *table = (struct symbol_table){0};
}

uint32_t symbol_table_keep(struct symbol_table *table, struct span text)
{
    size_t start = table->text.bytes + 1;
    table->text.failed |= start > UINT32_MAX;
    if (!text.bytes)
        return 0;
    buffer_put(&table->text, "", 1);
    buffer_put(&table->text, text.data, text.bytes);
    return (uint32_t)start;
}

void symbol_table_add(struct symbol_table *table, struct symbol_entry entry)
{
    buffer_put(&table->entries, &entry, sizeof entry);
}

/* A stable radix sort by offset. The runtime cannot call the C library's qsort. */
static void sort_through(struct symbol_table *table, struct symbol_entry *spare)
{
    struct symbol_entry *from = entries_of(table), *to = spare;
    uint64_t used_bits = 0;
    for (size_t i = 0; i < table->count; i++)
        used_bits |= from[i].offset;
    for (unsigned shift = 0; shift < 64 && used_bits >> shift; shift += 8) {
        size_t starts[257] = {0};
        for (size_t i = 0; i < table->count; i++)
            starts[(from[i].offset >> shift & 0xff) + 1]++;
        for (size_t i = 1; i < 256; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < table->count; i++)
            to[starts[from[i].offset >> shift & 0xff]++] = from[i];
        struct symbol_entry *sorted = to;
        to = from;
        from = sorted;
    }
    if (from == spare)
        memcpy(to, from, table->entries.bytes);
}

bool symbol_table_sort(struct symbol_table *table)
{
    size_t bytes = table->entries.bytes;
    struct symbol_entry *spare = bytes ? memory_resize(NULL, 0, bytes) : NULL;
    bool is_whole = !table->entries.failed && !table->text.failed && (spare || !bytes);
    table->count = is_whole ? bytes / sizeof *spare : 0;
    if (table->text.bytes)
        table->names = buffer_span(&table->text);
    if (spare && is_whole)
        sort_through(table, spare);
    if (spare)
        memory_resize(spare, bytes, 0);
    return is_whole;
}

static struct span text_at(const struct symbol_table *table, uint32_t start)
{
    return start ? span_text_at(table->names, start) : (struct span){0};
}

/* Ranks the entries at one offset. Only those with the lowest rank are kept. */
static int rank_of(const struct symbol_table *table, const struct symbol_entry *entry,
                   bool has_spare)
{
    if (entry->flags & SYMBOL_THUNK)
        return -1;
    if (!entry->name)
        return 3;
    if (entry->flags & SYMBOL_SPARE)
        return 1;
    return has_spare && msvc_name_is_unreadable(text_at(table, entry->name)) ? 2 : 0;
}

bool symbol_table_join(struct symbol_table *table, symbol_measurer *measure, const void *context)
{
    if (!symbol_table_sort(table))
        return false;
    struct symbol_entry *entries = entries_of(table);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < table->count; first = end) {
        uint64_t offset = entries[first].offset;
        uint32_t bytes = 0;
        bool has_spare = false;
        for (; end < table->count && entries[end].offset == offset; end++) {
            bytes = entries[end].bytes > bytes ? entries[end].bytes : bytes;
            has_spare |= (entries[end].flags & SYMBOL_SPARE) != 0;
        }
        if (!bytes && end < table->count)
            bytes = measure(context, offset, entries[end].offset - offset);
        int best = INT32_MAX;
        for (size_t i = first, start = kept; i < end; i++) {
            int rank = rank_of(table, &entries[i], has_spare);
            kept = rank < best ? start : kept;
            best = rank < best ? rank : best;
            if (!(entries[i].flags & SYMBOL_THUNK))
                entries[i].bytes = bytes;
            if (rank == best)
                entries[kept++] = entries[i];
        }
    }
    table->count = kept;
    table->entries.bytes = kept * sizeof *entries;
    return true;
}

struct symbol symbol_table_item(const struct symbol_table *table, size_t index)
{
    const struct symbol_entry *entry = &entries_of(table)[index];
    struct span name = text_at(table, entry->name);
    for (size_t i = 1; entry->flags & SYMBOL_VERSIONED && i < name.bytes; i++)
        if (((const char *)name.data)[i] == '@')
            name.bytes = i;
    return (struct symbol){entry->offset, entry->flags & SYMBOL_THUNK ? 0 : entry->bytes, name,
                           text_at(table, entry->unit), (entry->flags & SYMBOL_IMPORT) != 0};
}

/* When a function has several symbols, the one with the lowest score names it. Users know the
 * symbol that has no suffix and no leading underscores. */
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

/* Returns the number of entries that start at or before an offset. */
static size_t count_up_to(const struct symbol_table *table, uint64_t offset)
{
    size_t end = 0;
    for (size_t high = table->count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (entries_of(table)[middle].offset <= offset)
            end = middle + 1;
        else
            high = middle;
    }
    return end;
}

static bool find_holder(const struct symbol_table *table, uint64_t offset, struct symbol *function,
                        struct buffer *aliases)
{
    const struct symbol_entry *entries = entries_of(table);
    size_t end = count_up_to(table, offset);
    if (end == 0)
        return false;
    size_t first = end - 1;
    while (first > 0 && entries[first - 1].offset == entries[first].offset)
        first--;

    *function = symbol_table_item(table, first);
    for (size_t i = first + 1; i < end; i++) {
        struct symbol other = symbol_table_item(table, i);
        if (obscurity(other.symbol) < obscurity(function->symbol))
            *function = other;
    }
    if (offset != function->offset && offset - function->offset >= function->bytes)
        return false;

    bool separate = false;
    for (size_t i = first; aliases && i < end; i++) {
        struct span other = symbol_table_item(table, i).symbol;
        if (!other.bytes || span_equal(other, function->symbol))
            continue;
        if (separate)
            buffer_put(aliases, "", 1);
        buffer_put(aliases, other.data, other.bytes);
        separate = true;
    }
    return true;
}

/* The target of a thunk may have no entry. Its offset is returned all the same, because a linker
 * map or a PDB may name that offset later. */
bool symbol_table_at(const struct symbol_table *table, uint64_t offset, struct symbol *function,
                     struct buffer *aliases)
{
    size_t end = count_up_to(table, offset);
    const struct symbol_entry *last = end ? &entries_of(table)[end - 1] : NULL;
    if (!last || last->offset != offset || !(last->flags & SYMBOL_THUNK))
        return find_holder(table, offset, function, aliases);
    if (!find_holder(table, last->bytes, function, aliases))
        *function = (struct symbol){.offset = last->bytes};
    return true;
}
