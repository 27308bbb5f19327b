#include "core/objects/pe/pe_imports.h"

#include "core/base/array.h"
#include "core/base/cursor.h"

/* The limits keep a damaged file from taking hours. */
enum { MOST_LIBRARIES = 1 << 12, MOST_IMPORTS = 1 << 16 };

/* Where the fields lie in the directory of exports. */
enum { NAME_AT = 12, FIRST_ORDINAL_AT = 16, COUNT_AT = 24, NAMES_AT = 32, INDEXES_AT = 36 };

/* Where a library's entry has the offsets of its name, its slots and its list of names. */
static const struct layout {
    enum pe_directory directory;
    uint8_t bytes, library_at, slots_at, names_at;
} LAYOUTS[] = {{PE_IMPORTS, 20, 12, 16, 0}, {PE_DELAYED_IMPORTS, 32, 4, 12, 16}};

/* The loader ignores a directory's size, and reads up to an empty entry. */
static struct span directory_onward(const struct pe *pe, enum pe_directory directory)
{
    uint64_t offset = span_fixed(pe->directories, (uint64_t)directory * 8, 4);
    return offset ? pe_bytes_at(pe, offset) : (struct span){0};
}

/* Visits all imports, or only that with the slot `only` unless it is 0. */
static void walk(const struct pe *pe, uint64_t only,
                 void (*visit)(void *context, const struct pe_import *), void *context)
{
    size_t left = (size_t)4 * MOST_IMPORTS;
    for (const struct layout *layout = LAYOUTS; layout < LAYOUTS + COUNT_OF(LAYOUTS); layout++) {
        struct cursor entries = cursor_over(directory_onward(pe, layout->directory));
        for (int i = 0; i < MOST_LIBRARIES; i++) {
            struct span entry = cursor_take(&entries, layout->bytes);
            struct pe_import import = {.slot = span_fixed(entry, layout->slots_at, 4)};
            if (!import.slot)
                break;
            if (only && (only - import.slot) / 8 >= MOST_IMPORTS)
                continue;
            /* Some linkers have no list of names but the slots themselves. */
            uint64_t list = span_fixed(entry, layout->names_at, 4);
            struct cursor names = cursor_over(pe_bytes_at(pe, list ? list : import.slot));
            import.library =
                span_text_at(pe_bytes_at(pe, span_fixed(entry, layout->library_at, 4)), 0);
            for (uint64_t name; left && (name = cursor_fixed(&names, 8));
                 import.slot += 8, left--) {
                if (only && only != import.slot)
                    continue;
                bool is_ordinal = name >> 63;
                import.ordinal = is_ordinal ? (uint16_t)name : 0;
                import.name =
                    is_ordinal ? (struct span){0} : span_text_at(pe_bytes_at(pe, name), 2);
                visit(context, &import);
            }
        }
    }
}

void pe_each_import(const struct pe *pe, void (*visit)(void *context, const struct pe_import *),
                    void *context)
{
    walk(pe, 0, visit, context);
}

static void keep(void *out, const struct pe_import *import)
{
    *(struct pe_import *)out = *import;
}

bool pe_import_at(const struct pe *pe, uint64_t slot, struct pe_import *import)
{
    import->slot = 0;
    if (slot && slot % 4 == 0)
        walk(pe, slot, keep, import);
    return import->slot != 0;
}

static uint64_t export_field(const struct pe *pe, uint64_t at)
{
    return span_fixed(directory_onward(pe, PE_EXPORTS), at, 4);
}

struct span pe_export_name(const struct pe *pe, uint64_t entry)
{
    uint64_t distance = entry - export_field(pe, NAMES_AT);
    if (distance % 4 || distance / 4 >= export_field(pe, COUNT_AT))
        return (struct span){0};
    return span_text_at(pe_bytes_at(pe, span_fixed(pe_bytes_at(pe, entry), 0, 4)), 0);
}

/* The names are sorted. */
uint64_t pe_find_export_entry(const struct pe *pe, struct span name)
{
    uint64_t first = export_field(pe, NAMES_AT);
    for (uint64_t low = 0, high = name.bytes ? export_field(pe, COUNT_AT) : 0; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        struct span other = pe_export_name(pe, first + 4 * middle);
        size_t bytes = other.bytes < name.bytes ? other.bytes : name.bytes;
        int order = bytes ? memcmp(name.data, other.data, bytes) : 0;
        if (!order && name.bytes == other.bytes)
            return first + 4 * middle;
        if (order ? order < 0 : name.bytes < other.bytes)
            high = middle;
        else
            low = middle + 1;
    }
    return 0;
}

uint64_t pe_find_ordinal(const struct pe *pe, uint16_t ordinal)
{
    struct span indexes = span_slice(pe_bytes_at(pe, export_field(pe, INDEXES_AT)), 0,
                                     2 * export_field(pe, COUNT_AT));
    uint64_t wanted = ordinal - export_field(pe, FIRST_ORDINAL_AT);
    for (uint64_t at = 0; at < indexes.bytes; at += 2)
        if (span_fixed(indexes, at, 2) == wanted)
            return export_field(pe, NAMES_AT) + 2 * at;
    return 0;
}

struct span pe_library_name(const struct pe *pe)
{
    return span_text_at(pe_bytes_at(pe, export_field(pe, NAME_AT)), 0);
}
