/* The numbers and layouts are those of DWARF 5, chapter 7. Versions 2 to 4 differ in the header of
 * a unit and in lists of ranges. */
#include "core/objects/fortran_dwarf.h"

#include "core/base/array.h"
#include "core/names/fortran_name.h"
#include "core/objects/elf_sections.h"

enum { TAG_MODULE = 0x1e, TAG_SUBPROGRAM = 0x2e };

enum {
    FORM_ADDR = 0x01,
    FORM_BLOCK2 = 0x03,
    FORM_BLOCK4 = 0x04,
    FORM_STRING = 0x08,
    FORM_BLOCK = 0x09,
    FORM_BLOCK1 = 0x0a,
    FORM_STRP = 0x0e,
    FORM_REF_ADDR = 0x10,
    FORM_SEC_OFFSET = 0x17,
    FORM_EXPRLOC = 0x18,
    FORM_FLAG_PRESENT = 0x19,
    FORM_STRX = 0x1a,
    FORM_DATA16 = 0x1e,
    FORM_IMPLICIT_CONST = 0x21,
    FORM_STRX1 = 0x25,
    FORM_STRX4 = 0x28,
};

enum { RANGE_BASE_ADDRESS = 5, RANGE_START_END = 6, RANGE_START_LENGTH = 7 };

enum { MOST_DEPTH = 32, MOST_ORIGINS = 4, MOST_CODES = 512 };

enum section { INFO, ABBREV, STR, STR_OFFSETS, ADDR, RANGES, RNGLISTS, SECTION_COUNT };

/* The attributes that matter here. */
enum field {
    NAME,
    LOW_PC,
    LANGUAGE,
    ORIGIN,
    RANGE_LIST,
    STRINGS_BASE,
    ADDRESSES_BASE,
    FIELD_COUNT
};
static const uint8_t ATTRIBUTES[FIELD_COUNT] = {0x03, 0x11, 0x13, 0x31, 0x55, 0x72, 0x73};

struct entry {
    uint64_t at; /* the entry's offset in its unit */
    uint64_t tag;
    bool has_children;
    uint64_t forms[FIELD_COUNT], values[FIELD_COUNT]; /* an absent field has the form 0 */
};

struct unit {
    const struct span *sections;
    struct span bytes, abbreviations;
    uint64_t version;
    size_t offset_bytes;
    struct cursor in;
    struct entry root;
    /* By code, the offsets of the abbreviations that were looked up so far. It may be NULL. */
    uint32_t *places;
};

/* A Fortran module or procedure. Its qualified name is stored in the walk's texts. */
struct scope {
    uint64_t at, origin; /* the offsets in .debug_info of its entry and of the one it refers to */
    uint64_t start;
    size_t name_at, name_bytes;
};

static void find_sections(struct span image, struct span found[SECTION_COUNT])
{
    static const char NAMES[SECTION_COUNT][20] = {
        ".debug_info", ".debug_abbrev", ".debug_str",     ".debug_str_offsets",
        ".debug_addr", ".debug_ranges", ".debug_rnglists"};
    struct sections sections = sections_of(image);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++)
        for (size_t kind = 0; kind < SECTION_COUNT; kind++)
            if (span_equal(section_name(&sections, &header), span_of_text(NAMES[kind])) &&
                !(header.sh_flags & SHF_COMPRESSED))
                found[kind] = section_bytes(&sections, i);
}

/* Reads the next attribute of an abbreviation and returns its number, or 0 after the last. */
static uint64_t take_attribute(struct cursor *layout, uint64_t *form, uint64_t *constant)
{
    uint64_t attribute = cursor_varint(layout);
    *form = cursor_varint(layout);
    *constant = *form == FORM_IMPLICIT_CONST ? cursor_varint(layout) : 0;
    return attribute;
}

/* Finds the abbreviation with a given code, and returns a cursor that stands just after the code.
 * The cursor has failed if there is no such abbreviation. */
static struct cursor abbreviation(const struct unit *unit, uint64_t code)
{
    uint32_t *place = unit->places && code < MOST_CODES ? &unit->places[code] : NULL;
    struct cursor layout = cursor_over(span_from(unit->abbreviations, place ? *place : 0));
    for (uint64_t found, form, constant;;) {
        if (place)
            *place = (uint32_t)(unit->abbreviations.bytes - layout.left);
        found = cursor_varint(&layout);
        if (found == code || !found) {
            layout.failed |= !found;
            return layout;
        }
        cursor_varint(&layout);
        cursor_take(&layout, 1);
        while (take_attribute(&layout, &form, &constant))
            continue;
    }
}

/* Reads an attribute's value. For a string that is stored in the entry itself, the value is the
 * string's offset in the unit. */
static uint64_t take_value(struct unit *unit, uint64_t form)
{
    /* The size of each form, indexed by its number: a digit for that many bytes, `v` for a varint,
     * `o` for an offset, and `-` for the rest. */
    static const char SIZES[] = "-8---248---11vovo1248v-o--vv4o-o8-vv812341234";
    struct cursor *in = &unit->in;
    uint64_t at = unit->bytes.bytes - in->left;
    int size = form < sizeof SIZES ? SIZES[form] : '-';
    if (size == 'v')
        return cursor_varint(in);
    if (size == 'o')
        return cursor_fixed(in,
                            form == FORM_REF_ADDR && unit->version == 2 ? 8 : unit->offset_bytes);
    if (size > '0')
        return cursor_fixed(in, (size_t)(size - '0'));
    if (form == FORM_STRING)
        cursor_take(in, span_text_at(unit->bytes, at).bytes + 1);
    else if (form == FORM_BLOCK || form == FORM_EXPRLOC)
        cursor_string(in);
    else if (form == FORM_BLOCK1 || form == FORM_BLOCK2 || form == FORM_BLOCK4)
        cursor_take(in, cursor_fixed(in, form == FORM_BLOCK1 ? 1 : form == FORM_BLOCK2 ? 2 : 4));
    else if (form != FORM_FLAG_PRESENT)
        cursor_take(in, form == FORM_DATA16 ? 16 : UINT64_MAX);
    return at;
}

/* The entry that ends a list of children has the tag 0. */
static bool take_entry(struct unit *unit, struct entry *entry)
{
    *entry = (struct entry){.at = unit->bytes.bytes - unit->in.left};
    uint64_t code = cursor_varint(&unit->in);
    if (!code)
        return !unit->in.failed;
    struct cursor layout = abbreviation(unit, code);
    entry->tag = cursor_varint(&layout);
    entry->has_children = cursor_fixed(&layout, 1);
    for (uint64_t attribute, form, value; (attribute = take_attribute(&layout, &form, &value));) {
        if (form != FORM_IMPLICIT_CONST)
            value = take_value(unit, form);
        for (size_t i = 0; i < FIELD_COUNT; i++)
            if (attribute == ATTRIBUTES[i]) {
                entry->forms[i] = form;
                entry->values[i] = value;
            }
    }
    return !layout.failed && !unit->in.failed;
}

/* Reads a unit's header and its first entry. Returns false after the last unit. */
static bool take_unit(struct cursor *units, const struct span *sections, struct unit *unit)
{
    struct cursor start = *units;
    uint64_t bytes = cursor_fixed(units, 4);
    size_t offset_bytes = bytes == UINT32_MAX ? 8 : 4;
    struct cursor in =
        cursor_over(cursor_take(units, offset_bytes == 8 ? cursor_fixed(units, 8) : bytes));
    if (!in.left)
        return false;
    uint64_t version = cursor_fixed(&in, 2);
    cursor_take(&in, version >= 5 ? 2 : 0);
    struct span abbreviations = span_from(sections[ABBREV], cursor_fixed(&in, offset_bytes));
    cursor_take(&in, version >= 5 ? 0 : 1);
    *unit = (struct unit){.sections = sections,
                          .bytes = {start.at, start.left - units->left},
                          .abbreviations = abbreviations,
                          .version = version,
                          .offset_bytes = offset_bytes,
                          .in = in};
    if (!take_entry(unit, &unit->root))
        unit->root = (struct entry){0};
    return true;
}

static bool is_fortran(const struct unit *unit)
{
    /* Fortran 77, 90, 95, 2003, 2008, 2018 and 2023. */
    static const uint8_t LANGUAGES[] = {0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d, 0x3f};
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (unit->root.values[LANGUAGE] == LANGUAGES[i])
            return true;
    return false;
}

static struct span name_of(const struct unit *unit, const struct entry *entry)
{
    uint64_t form = entry->forms[NAME], at = entry->values[NAME];
    if (form == FORM_STRING)
        return span_text_at(unit->bytes, at);
    if (form == FORM_STRX || (form >= FORM_STRX1 && form <= FORM_STRX4))
        at = span_fixed(unit->sections[STR_OFFSETS],
                        unit->root.values[STRINGS_BASE] + at * unit->offset_bytes,
                        unit->offset_bytes);
    else if (form != FORM_STRP)
        return (struct span){0};
    return span_text_at(unit->sections[STR], at);
}

/* Returns where a procedure's code starts, or 0 if it has none. If the code has several ranges, GCC
 * lists the main part before the cold part, and gives its address directly. */
static uint64_t start_of(const struct unit *unit, const struct entry *entry)
{
    uint64_t low = entry->values[LOW_PC], list = entry->values[RANGE_LIST];
    if (entry->forms[LOW_PC] == FORM_ADDR)
        return low;
    if (entry->forms[LOW_PC])
        return span_fixed(unit->sections[ADDR], unit->root.values[ADDRESSES_BASE] + low * 8, 8);
    if (entry->forms[RANGE_LIST] && unit->version < 5)
        return span_fixed(unit->sections[RANGES], list, 8);
    uint64_t kind = span_fixed(unit->sections[RNGLISTS], list, 1);
    bool has_address = entry->forms[RANGE_LIST] == FORM_SEC_OFFSET && kind >= RANGE_BASE_ADDRESS &&
                       kind <= RANGE_START_LENGTH;
    return has_address ? span_fixed(unit->sections[RNGLISTS], list + 1, 8) : 0;
}

/* Appends the scope's qualified name and `::` to the texts. A procedure with a dot in its name is a
 * part that the compiler split off its host, such as a parallel loop, so it gets the host's
 * name. */
static struct scope make_scope(const struct unit *unit, const struct entry *entry,
                               const struct scope *outer, struct buffer *texts)
{
    struct span name = name_of(unit, entry);
    uint64_t base =
        (uint64_t)((const char *)unit->bytes.data - (const char *)unit->sections[INFO].data);
    uint64_t origin = entry->values[ORIGIN];
    origin += origin && entry->forms[ORIGIN] != FORM_REF_ADDR ? base : 0;
    struct scope scope = {base + entry->at, origin, start_of(unit, entry), texts->bytes, 0};
    if (!name.bytes)
        return scope;
    if (outer->name_bytes && buffer_reserve(texts, outer->name_bytes))
        buffer_put(texts, texts->data + outer->name_at, outer->name_bytes);
    if (entry->tag == TAG_MODULE || !memchr(name.data, '.', name.bytes))
        fortran_name_put_scope(name, texts);
    scope.name_bytes = texts->bytes - scope.name_at;
    return scope;
}

static void read_scopes(struct unit *unit, struct buffer *scopes, struct buffer *texts)
{
    struct scope open[MOST_DEPTH] = {{0}};
    struct entry entry;
    for (size_t depth = 1; depth && take_entry(unit, &entry);) {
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
    struct span sections[SECTION_COUNT] = {{0}};
    find_sections(image, sections);
    struct buffer list = {0}, texts = {0};
    struct cursor units = cursor_over(sections[INFO]);
    for (struct unit unit; take_unit(&units, sections, &unit);) {
        if (!is_fortran(&unit))
            continue;
        uint32_t places[MOST_CODES] = {0};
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
    struct span sections[SECTION_COUNT] = {{0}};
    find_sections(image, sections);
    for (size_t i = INFO + 1; i < SECTION_COUNT; i++)
        copy_part(image, sections[i], copy);
    struct cursor units = cursor_over(sections[INFO]);
    for (struct unit unit; take_unit(&units, sections, &unit);)
        copy_part(image,
                  is_fortran(&unit) ? unit.bytes
                                    : span_slice(unit.bytes, 0, unit.offset_bytes == 8 ? 12 : 4),
                  copy);
}
