#include "core/objects/fortran_dwarf.h"

#include "core/base/array.h"
#include "core/names/fortran_name.h"
#include "core/objects/dwarf.h"
#include "core/objects/elf_sections.h"

enum { TAG_MODULE = 0x1e, TAG_SUBPROGRAM = 0x2e };

enum { MOST_DEPTH = 32, MOST_ORIGINS = 4 };

/* A Fortran module or procedure. Its qualified name is stored in the walk's texts. */
struct scope {
    uint64_t at, origin; /* the offsets in .debug_info of its entry and of the one it refers to */
    uint64_t start;
    size_t name_at, name_bytes;
};

static bool is_fortran(const struct dwarf_unit *unit)
{
    /* Fortran 77, 90, 95, 2003, 2008, 2018 and 2023. */
    static const uint8_t LANGUAGES[] = {0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d, 0x3f};
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (unit->root.values[AT_LANGUAGE] == LANGUAGES[i])
            return true;
    return false;
}

/* Appends the scope's qualified name and `::` to the texts. A procedure with a dot in its name is a
 * part that the compiler split off its host, such as a parallel loop, so it gets the host's
 * name. */
static struct scope make_scope(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                               const struct scope *outer, struct buffer *texts)
{
    struct span name = dwarf_text(unit, entry, AT_NAME);
    struct scope scope = {entry->at, dwarf_reference(unit, entry, AT_ORIGIN),
                          dwarf_start(unit, entry), texts->bytes, 0};
    if (!name.bytes)
        return scope;
    if (outer->name_bytes && buffer_reserve(texts, outer->name_bytes))
        buffer_put(texts, texts->data + outer->name_at, outer->name_bytes);
    if (entry->tag == TAG_MODULE || !memchr(name.data, '.', name.bytes))
        fortran_name_put_scope(name, texts);
    scope.name_bytes = texts->bytes - scope.name_at;
    return scope;
}

static void read_scopes(struct dwarf_unit *unit, struct buffer *scopes, struct buffer *texts)
{
    struct scope open[MOST_DEPTH] = {{0}};
    struct dwarf_entry entry;
    for (size_t depth = 1; depth && dwarf_take_entry(unit, &entry);) {
        struct scope scope = depth <= MOST_DEPTH ? open[depth - 1] : (struct scope){0};
        if (entry.tag == TAG_MODULE || entry.tag == TAG_SUBPROGRAM) {
            scope = make_scope(unit, &entry, &scope, texts);
            buffer_put(scopes, &scope, sizeof scope);
        }
        if (entry.has_children && depth < MOST_DEPTH)
            open[depth] = scope;
        depth = entry.tag ? depth + entry.has_children : depth - 1;
    }
}

/* The code of a procedure that was also inlined or copied refers to another entry for its name.
 * After link-time optimization that entry is in another unit. */
static const struct scope *named_origin(const struct scope *scopes, size_t count,
                                        const struct scope *scope)
{
    for (int hop = 0; hop < MOST_ORIGINS && scope->origin; hop++) {
        size_t low = 0;
        for (size_t high = count; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (scopes[middle].at < scope->origin)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == count || scopes[low].at != scope->origin)
            break;
        scope = &scopes[low];
    }
    return scope;
}

bool fortran_dwarf_visit(struct span image,
                         void (*visit)(void *context, uint64_t offset, struct span name),
                         void *context)
{
    struct dwarf_file file = dwarf_file_of(image);
    struct buffer list = {0}, texts = {0};
    struct cursor units = cursor_over(file.sections[DWARF_INFO]);
    for (struct dwarf_unit unit; dwarf_take_unit(&units, &file, &unit);) {
        if (!is_fortran(&unit))
            continue;
        uint32_t places[DWARF_CACHED_CODES] = {0};
        unit.places = places;
        read_scopes(&unit, &list, &texts);
    }
    const struct scope *scopes = (const void *)list.data;
    size_t count = texts.failed ? 0 : list.bytes / sizeof *scopes;
    for (size_t i = 0; i < count; i++) {
        const struct scope *named = named_origin(scopes, count, &scopes[i]);
        if (scopes[i].start && named->name_bytes)
            visit(context, scopes[i].start,
                  (struct span){texts.data + named->name_at, named->name_bytes - strlen("::")});
    }
    bool is_whole = !list.failed && !texts.failed;
    buffer_deinit(&list);
    buffer_deinit(&texts);
    return is_whole;
}

/* Units in other languages may be far larger than the Fortran ones. Only their length fields are
 * copied, which is enough to step over them. */
void fortran_dwarf_copy(struct span image, uint8_t *copy)
{
    struct dwarf_file file = dwarf_file_of(image);
    for (size_t i = DWARF_INFO + 1; i < DWARF_LOC; i++)
        copy_part(image, file.sections[i], copy);
    struct cursor units = cursor_over(file.sections[DWARF_INFO]);
    for (struct dwarf_unit unit; dwarf_take_unit(&units, &file, &unit);)
        copy_part(image,
                  is_fortran(&unit) ? unit.bytes
                                    : span_slice(unit.bytes, 0, unit.offset_bytes == 8 ? 12 : 4),
                  copy);
}
