/* The numbers and layouts are those of DWARF 5, chapter 7. Versions 2 to 4 differ in the header of
 * a unit and in lists of ranges. */
#include "core/objects/dwarf.h"

#include "core/objects/elf_sections.h"
#include "core/objects/pe.h"

enum {
    FORM_ADDR = 0x01,
    FORM_BLOCK2 = 0x03,
    FORM_BLOCK4 = 0x04,
    FORM_STRING = 0x08,
    FORM_BLOCK = 0x09,
    FORM_BLOCK1 = 0x0a,
    FORM_SDATA = 0x0d,
    FORM_STRP = 0x0e,
    FORM_REF_ADDR = 0x10,
    FORM_REF1 = 0x11,
    FORM_REF_UDATA = 0x15,
    FORM_SEC_OFFSET = 0x17,
    FORM_EXPRLOC = 0x18,
    FORM_FLAG_PRESENT = 0x19,
    FORM_STRX = 0x1a,
    FORM_DATA16 = 0x1e,
    FORM_IMPLICIT_CONST = 0x21,
    FORM_LOCLISTX = 0x22,
    FORM_STRX1 = 0x25,
    FORM_STRX4 = 0x28,
};

enum { RANGE_BASE_ADDRESS = 5, RANGE_START_END = 6, RANGE_START_LENGTH = 7 };

enum {
    LIST_END,
    LIST_BASE_INDEX,
    LIST_INDEXES,
    LIST_INDEX_AND_LENGTH,
    LIST_OFFSETS,
    LIST_DEFAULT,
    LIST_BASE,
    LIST_ADDRESSES,
    LIST_ADDRESS_AND_LENGTH,
};

/* By the number of the attribute. Field 0 takes all others. */
static const uint8_t FIELDS[] = {
    [0x02] = AT_LOCATION,        [0x03] = AT_NAME,           [0x0b] = AT_BYTE_SIZE,
    [0x0d] = AT_BIT_SIZE,        [0x11] = AT_LOW_PC,         [0x13] = AT_LANGUAGE,
    [0x1c] = AT_CONSTANT,        [0x25] = AT_PRODUCER,       [0x2f] = AT_UPPER_BOUND,
    [0x31] = AT_ORIGIN,          [0x36] = AT_CONVENTION,     [0x37] = AT_COUNT,
    [0x38] = AT_MEMBER_LOCATION, [0x3c] = AT_DECLARATION,    [0x3e] = AT_ENCODING,
    [0x3f] = AT_EXTERNAL,        [0x47] = AT_SPECIFICATION,  [0x49] = AT_TYPE,
    [0x55] = AT_RANGES,          [0x72] = AT_STRINGS_BASE,   [0x73] = AT_ADDRESSES_BASE,
    [0x7a] = AT_ALL_CALLS,       [0x8c] = AT_LOCATIONS_BASE,
};

static void keep_section(struct span name, struct span bytes, struct span found[DWARF_SECTIONS])
{
    static const char NAMES[DWARF_SECTIONS][20] = {
        ".debug_info",   ".debug_abbrev",   ".debug_str", ".debug_str_offsets", ".debug_addr",
        ".debug_ranges", ".debug_rnglists", ".debug_loc", ".debug_loclists"};
    for (size_t kind = 0; kind < DWARF_SECTIONS; kind++)
        if (span_equal(name, span_of_text(NAMES[kind])))
            found[kind] = bytes;
}

void dwarf_find_sections(struct span image, struct span found[DWARF_SECTIONS])
{
    struct sections sections = sections_of(image);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++)
        if (!(header.sh_flags & SHF_COMPRESSED))
            keep_section(section_name(&sections, &header), section_bytes(&sections, i), found);
    struct pe pe = pe_of(image, false);
    struct pe_section section;
    for (size_t i = 0; pe_section(&pe, i, &section); i++)
        keep_section(section.name, section.contents, found);
}

static uint64_t base_of(const struct dwarf_unit *unit)
{
    return (uintptr_t)unit->bytes.data - (uintptr_t)unit->sections[DWARF_INFO].data;
}

static uint64_t take_signed(struct cursor *in)
{
    size_t left = in->left;
    uint64_t value = cursor_varint(in);
    size_t bits = 7 * (left - in->left);
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

/* Reads the next attribute of an abbreviation and returns its number, or 0 after the last. */
static uint64_t take_attribute(struct cursor *layout, uint64_t *form, uint64_t *constant)
{
    uint64_t attribute = cursor_varint(layout);
    *form = cursor_varint(layout);
    *constant = *form == FORM_IMPLICIT_CONST ? take_signed(layout) : 0;
    return attribute;
}

/* Finds the abbreviation with a given code, and returns a cursor that stands just after the code.
 * The cursor has failed if there is no such abbreviation. */
static struct cursor abbreviation(const struct dwarf_unit *unit, uint64_t code)
{
    uint32_t *place = unit->places && code < DWARF_CACHED_CODES ? &unit->places[code] : NULL;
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

/* Reads an attribute's value. For a string or a block that is stored in the entry itself, the value
 * is its offset in the unit. */
static uint64_t take_value(struct dwarf_unit *unit, uint64_t form)
{
    /* The size of each form, indexed by its number: a digit for that many bytes, `v` for a varint,
     * `o` for an offset, and `-` for the rest. */
    static const char SIZES[] = "-8---248---11vovo1248v-o--vv4o-o8-vv812341234";
    struct cursor *in = &unit->in;
    uint64_t at = unit->bytes.bytes - in->left;
    int size = form < sizeof SIZES ? SIZES[form] : '-';
    if (size == 'v')
        return form == FORM_SDATA ? take_signed(in) : cursor_varint(in);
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

bool dwarf_take_entry(struct dwarf_unit *unit, struct dwarf_entry *entry)
{
    *entry = (struct dwarf_entry){.at = base_of(unit) + unit->bytes.bytes - unit->in.left};
    uint64_t code = cursor_varint(&unit->in);
    if (!code)
        return !unit->in.failed;
    struct cursor layout = abbreviation(unit, code);
    entry->tag = cursor_varint(&layout);
    entry->has_children = cursor_fixed(&layout, 1);
    for (uint64_t attribute, form, value; (attribute = take_attribute(&layout, &form, &value));) {
        if (form != FORM_IMPLICIT_CONST)
            value = take_value(unit, form);
        uint8_t field = attribute < sizeof FIELDS ? FIELDS[attribute] : 0;
        entry->forms[field] = (uint8_t)form;
        entry->values[field] = value;
    }
    return !layout.failed && !unit->in.failed;
}

bool dwarf_take_unit(struct cursor *units, const struct span *sections, struct dwarf_unit *unit)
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
    struct span abbreviations = span_from(sections[DWARF_ABBREV], cursor_fixed(&in, offset_bytes));
    cursor_take(&in, version >= 5 ? 0 : 1);
    *unit = (struct dwarf_unit){.sections = sections,
                                .bytes = {start.at, start.left - units->left},
                                .abbreviations = abbreviations,
                                .version = version,
                                .offset_bytes = offset_bytes,
                                .in = in};
    if (!dwarf_take_entry(unit, &unit->root))
        unit->root = (struct dwarf_entry){0};
    return true;
}

bool dwarf_seek_entry(struct dwarf_unit *unit, uint64_t at, struct dwarf_entry *entry)
{
    struct cursor units = cursor_over(unit->sections[DWARF_INFO]);
    while (at - base_of(unit) >= unit->bytes.bytes)
        if (!dwarf_take_unit(&units, unit->sections, unit))
            return false;
    unit->in = cursor_over(span_from(unit->bytes, at - base_of(unit)));
    return at && dwarf_take_entry(unit, entry);
}

uint64_t dwarf_reference(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                         enum dwarf_field field)
{
    uint8_t form = entry->forms[field];
    if (form >= FORM_REF1 && form <= FORM_REF_UDATA)
        return base_of(unit) + entry->values[field];
    return form == FORM_REF_ADDR ? entry->values[field] : 0;
}

struct span dwarf_text(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                       enum dwarf_field field)
{
    uint64_t form = entry->forms[field], at = entry->values[field];
    if (form == FORM_STRING)
        return span_text_at(unit->bytes, at);
    if (form == FORM_STRX || (form >= FORM_STRX1 && form <= FORM_STRX4))
        at = span_fixed(unit->sections[DWARF_STR_OFFSETS],
                        unit->root.values[AT_STRINGS_BASE] + at * unit->offset_bytes,
                        unit->offset_bytes);
    else if (form != FORM_STRP)
        return (struct span){0};
    return span_text_at(unit->sections[DWARF_STR], at);
}

bool dwarf_number(const struct dwarf_entry *entry, enum dwarf_field field, uint64_t *number)
{
    static const uint8_t FORMS[] = {0x05, 0x06, 0x07, 0x0b, FORM_SDATA, 0x0f, FORM_IMPLICIT_CONST};
    *number = entry->values[field];
    return memchr(FORMS, entry->forms[field], sizeof FORMS) != NULL;
}

static uint64_t address_at(const struct dwarf_unit *unit, uint64_t index)
{
    return span_fixed(unit->sections[DWARF_ADDR], unit->root.values[AT_ADDRESSES_BASE] + index * 8,
                      8);
}

/* If the code has several ranges, GCC
 * lists the main part before the cold part, and gives its address directly. */
uint64_t dwarf_start(const struct dwarf_unit *unit, const struct dwarf_entry *entry)
{
    uint64_t low = entry->values[AT_LOW_PC], list = entry->values[AT_RANGES];
    if (entry->forms[AT_LOW_PC] == FORM_ADDR)
        return low;
    if (entry->forms[AT_LOW_PC])
        return address_at(unit, low);
    if (entry->forms[AT_RANGES] && unit->version < 5)
        return span_fixed(unit->sections[DWARF_RANGES], list, 8);
    uint64_t kind = span_fixed(unit->sections[DWARF_RNGLISTS], list, 1);
    bool has_address = entry->forms[AT_RANGES] == FORM_SEC_OFFSET && kind >= RANGE_BASE_ADDRESS &&
                       kind <= RANGE_START_LENGTH;
    return has_address ? span_fixed(unit->sections[DWARF_RNGLISTS], list + 1, 8) : 0;
}

/* Reads the range of one item of a list of locations, or changes the base. Returns its kind. */
static uint64_t take_range(const struct dwarf_unit *unit, struct cursor *list, uint64_t *base,
                           uint64_t *start, uint64_t *end)
{
    if (unit->version < 5) {
        uint64_t first = cursor_fixed(list, 8), second = cursor_fixed(list, 8);
        *base = first == UINT64_MAX ? second : *base;
        *start = *base + first;
        *end = *base + second;
        return first == UINT64_MAX ? LIST_BASE : first || second ? LIST_OFFSETS : LIST_END;
    }
    uint64_t kind = cursor_fixed(list, 1);
    if (kind == LIST_END || kind == LIST_DEFAULT || kind > LIST_ADDRESS_AND_LENGTH)
        return LIST_END;
    *start = kind >= LIST_BASE ? cursor_fixed(list, 8) : cursor_varint(list);
    *start = kind < LIST_OFFSETS ? address_at(unit, *start) : *start;
    if (kind == LIST_BASE || kind == LIST_BASE_INDEX) {
        *base = *start;
        return LIST_BASE;
    }
    *end = kind == LIST_ADDRESSES ? cursor_fixed(list, 8) : cursor_varint(list);
    *end = kind == LIST_INDEXES ? address_at(unit, *end) : *end;
    *end += kind == LIST_INDEX_AND_LENGTH || kind == LIST_ADDRESS_AND_LENGTH ? *start : 0;
    *start += kind == LIST_OFFSETS ? *base : 0;
    *end += kind == LIST_OFFSETS ? *base : 0;
    return kind;
}

/* GCC gives a value that moves before the first instruction a range of no length. */
struct span dwarf_location_at(const struct dwarf_unit *unit, const struct dwarf_entry *variable,
                              uint64_t address)
{
    uint64_t form = variable->forms[AT_LOCATION], at = variable->values[AT_LOCATION];
    if (!form || form == FORM_EXPRLOC || form == FORM_BLOCK1) {
        struct cursor in = cursor_over(span_from(unit->bytes, at));
        return cursor_take(&in, !form                 ? 0
                                : form == FORM_BLOCK1 ? cursor_fixed(&in, 1)
                                                      : cursor_varint(&in));
    }
    struct span lists = unit->sections[unit->version < 5 ? DWARF_LOC : DWARF_LOCLISTS];
    uint64_t table = unit->root.values[AT_LOCATIONS_BASE];
    if (form == FORM_LOCLISTX)
        at = table + span_fixed(lists, table + at * unit->offset_bytes, unit->offset_bytes);
    struct cursor list = cursor_over(span_from(lists, at));
    uint64_t base = unit->root.forms[AT_LOW_PC] ? dwarf_start(unit, &unit->root) : 0;
    for (uint64_t kind, start, end; (kind = take_range(unit, &list, &base, &start, &end));) {
        if (kind == LIST_BASE)
            continue;
        struct span expression =
            cursor_take(&list, unit->version < 5 ? cursor_fixed(&list, 2) : cursor_varint(&list));
        if (address == start || (address > start && address < end))
            return expression;
    }
    return (struct span){0};
}
