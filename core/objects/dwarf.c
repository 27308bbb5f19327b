/* The numbers and layouts are those of DWARF 5, chapter 7. Versions 2 to 4 differ in the header of
 * a unit and in lists of ranges. */
#include "core/objects/dwarf.h"

#include "core/objects/elf_sections.h"
#include "core/objects/pe/pe.h"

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
    FORM_ADDRX = 0x1b,
    FORM_REF_SUP4 = 0x1c,
    FORM_STRP_SUP = 0x1d,
    FORM_DATA16 = 0x1e,
    FORM_LINE_STRP = 0x1f,
    FORM_REF_SIG8 = 0x20,
    FORM_IMPLICIT_CONST = 0x21,
    FORM_LOCLISTX = 0x22,
    FORM_RNGLISTX = 0x23,
    FORM_REF_SUP8 = 0x24,
    FORM_STRX1 = 0x25,
    FORM_STRX4 = 0x28,
};

enum { UNIT_TYPE = 2, UNIT_SKELETON = 4, UNIT_SPLIT_TYPE = 6 };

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
    [0x7a] = AT_ALL_CALLS,       [0x8c] = AT_LOCATIONS_BASE, [0x1b] = AT_FOLDER,
    [0x69] = AT_SIGNATURE,       [0x74] = AT_RANGES_BASE,    [0x76] = AT_SPLIT_FILE,
};

/* GNU had its own numbers for some attributes and forms before version 5 gave them any. */
static uint8_t field_of(uint64_t attribute)
{
    enum { GNU_ALL_CALL_SITES = 0x2117, GNU_DWO_NAME = 0x2130 };
    static const uint8_t OF_SPLITTING[] = {AT_SPLIT_FILE, AT_SPLIT_ID, AT_RANGES_BASE,
                                           AT_ADDRESSES_BASE};
    if (attribute < sizeof FIELDS)
        return FIELDS[attribute];
    if (attribute - GNU_DWO_NAME < sizeof OF_SPLITTING)
        return OF_SPLITTING[attribute - GNU_DWO_NAME];
    return attribute == GNU_ALL_CALL_SITES ? AT_ALL_CALLS : 0;
}

static uint64_t standard_form(const struct dwarf_unit *unit, uint64_t form)
{
    switch (form) {
    case 0x1f01:
        return FORM_ADDRX;
    case 0x1f02:
        return FORM_STRX;
    case 0x1f20:
        return unit->offset_bytes == 8 ? FORM_REF_SUP8 : FORM_REF_SUP4;
    case 0x1f21:
        return FORM_STRP_SUP;
    default:
        return form;
    }
}

enum dwarf_section dwarf_section_named(struct span name)
{
    static const char NAMES[DWARF_SECTIONS][12] = {
        "info",     "abbrev", "str",      "str_offsets", "addr", "ranges",
        "rnglists", "loc",    "loclists", "line_str",    "types"};
    bool is_packed = span_starts_with(name, ".zdebug_");
    if (!is_packed && !span_starts_with(name, ".debug_"))
        return DWARF_SECTIONS;
    name = span_from(name, strlen(".debug_") + is_packed);
    name.bytes -= span_ends_with(name, ".dwo") ? strlen(".dwo") : 0;
    enum dwarf_section kind = 0;
    while (kind < DWARF_SECTIONS && !span_equal(name, span_of_text(NAMES[kind])))
        kind++;
    return kind;
}

static void keep_section(struct span name, struct span bytes, struct dwarf_file *file)
{
    enum dwarf_section kind = dwarf_section_named(name);
    if (kind < DWARF_SECTIONS && !span_starts_with(name, ".z"))
        file->sections[kind] = bytes;
}

struct dwarf_file dwarf_file_of(struct span image)
{
    struct dwarf_file file = {0};
    struct sections sections = sections_of(image);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++)
        if (!(header.sh_flags & SHF_COMPRESSED))
            keep_section(section_name(&sections, &header), section_bytes(&sections, i), &file);
    struct pe pe = pe_of(image, false);
    struct pe_section section;
    for (size_t i = 0; pe_section(&pe, i, &section); i++)
        keep_section(section.name, section.contents, &file);
    return file;
}

static bool holds(struct span bytes, uint64_t at)
{
    return at - (uintptr_t)bytes.data < bytes.bytes;
}

static uint64_t id_in(struct span bytes, uint64_t offset)
{
    return offset < bytes.bytes ? (uintptr_t)bytes.data + offset : 0;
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
    *entry = (struct dwarf_entry){.at = (uintptr_t)unit->in.at};
    uint64_t code = cursor_varint(&unit->in);
    if (!code)
        return !unit->in.failed;
    struct cursor layout = abbreviation(unit, code);
    entry->tag = cursor_varint(&layout);
    entry->has_children = cursor_fixed(&layout, 1);
    for (uint64_t attribute, form, value; (attribute = take_attribute(&layout, &form, &value));) {
        form = standard_form(unit, form);
        if (form != FORM_IMPLICIT_CONST)
            value = take_value(unit, form);
        uint8_t field = field_of(attribute);
        entry->forms[field] = (uint8_t)form;
        entry->values[field] = value;
    }
    return !layout.failed && !unit->in.failed;
}

/* Takes a whole unit, and returns what follows its length. */
static struct cursor take_contents(struct cursor *units, size_t *offset_bytes)
{
    uint64_t bytes = cursor_fixed(units, 4);
    *offset_bytes = bytes == UINT32_MAX ? 8 : 4;
    return cursor_over(cursor_take(units, *offset_bytes == 8 ? cursor_fixed(units, 8) : bytes));
}

static bool take_header(struct cursor *units, const struct dwarf_file *file,
                        struct dwarf_unit *unit)
{
    struct cursor start = *units;
    struct cursor in = take_contents(units, &unit->offset_bytes);
    if (!in.left)
        return false;
    unit->file = file;
    unit->bytes = (struct span){start.at, start.left - units->left};
    unit->version = cursor_fixed(&in, 2);
    uint64_t kind = holds(file->sections[DWARF_TYPES], (uintptr_t)start.at) ? UNIT_TYPE : 0;
    if (unit->version >= 5)
        kind = cursor_fixed(&in, 2) % 256;
    unit->abbreviations =
        span_from(file->sections[DWARF_ABBREV], cursor_fixed(&in, unit->offset_bytes));
    cursor_take(&in, unit->version >= 5 ? 0 : 1);
    bool is_of_type = kind == UNIT_TYPE || kind == UNIT_SPLIT_TYPE;
    unit->id = is_of_type || kind >= UNIT_SKELETON ? cursor_fixed(&in, 8) : 0;
    unit->type_at = is_of_type ? id_in(unit->bytes, cursor_fixed(&in, unit->offset_bytes)) : 0;
    unit->in = in;
    unit->places = NULL;
    return true;
}

/* In a split unit of version 5, each table starts after the header of its section. */
static struct dwarf_bases split_bases(const struct dwarf_unit *unit)
{
    struct dwarf_bases bases = unit->file->of_skeleton;
    bases.strings = unit->version < 5 ? 0 : 2 * unit->offset_bytes;
    if (unit->version >= 5)
        bases.ranges = bases.locations = 2 * unit->offset_bytes + 4;
    return bases;
}

bool dwarf_take_unit(struct cursor *units, const struct dwarf_file *file, struct dwarf_unit *unit)
{
    if (!take_header(units, file, unit))
        return false;
    if (!dwarf_take_entry(unit, &unit->root))
        unit->root = (struct dwarf_entry){0};
    const uint64_t *values = unit->root.values;
    unit->id = unit->root.forms[AT_SPLIT_ID] ? values[AT_SPLIT_ID] : unit->id;
    unit->bases = file->is_split
                      ? split_bases(unit)
                      : (struct dwarf_bases){0, values[AT_STRINGS_BASE], values[AT_ADDRESSES_BASE],
                                             values[AT_RANGES_BASE], values[AT_LOCATIONS_BASE]};
    if (unit->root.forms[AT_LOW_PC])
        unit->bases.code = dwarf_start(unit, &unit->root);
    return true;
}

static bool find_unit(const struct dwarf_file *file, uint64_t at, struct dwarf_unit *unit)
{
    if (file->supplement && holds(file->supplement->sections[DWARF_INFO], at))
        file = file->supplement;
    struct span section =
        file->sections[holds(file->sections[DWARF_TYPES], at) ? DWARF_TYPES : DWARF_INFO];
    size_t offset_bytes;
    for (struct cursor units = cursor_over(section), start = units; units.left; start = units)
        if (take_contents(&units, &offset_bytes).left && at < (uintptr_t)units.at)
            return holds(section, at) && dwarf_take_unit(&start, file, unit);
    return false;
}

bool dwarf_seek_entry(struct dwarf_unit *unit, uint64_t at, struct dwarf_entry *entry)
{
    if (!holds(unit->bytes, at) && !find_unit(unit->file, at, unit))
        return false;
    unit->in = cursor_over(span_from(unit->bytes, at - (uintptr_t)unit->bytes.data));
    return dwarf_take_entry(unit, entry);
}

static uint64_t type_with_id(const struct dwarf_unit *from, uint64_t id)
{
    struct cursor units =
        cursor_over(from->file->sections[from->version < 5 ? DWARF_TYPES : DWARF_INFO]);
    for (struct dwarf_unit unit; take_header(&units, from->file, &unit);)
        if (unit.type_at && unit.id == id)
            return unit.type_at;
    return 0;
}

static struct span section_of_supplement(const struct dwarf_unit *unit, enum dwarf_section kind)
{
    return unit->file->supplement ? unit->file->supplement->sections[kind] : (struct span){0};
}

uint64_t dwarf_reference(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                         enum dwarf_field field)
{
    uint64_t form = entry->forms[field], value = entry->values[field];
    if (form >= FORM_REF1 && form <= FORM_REF_UDATA)
        return id_in(unit->bytes, value);
    if (form == FORM_REF_SUP4 || form == FORM_REF_SUP8)
        return id_in(section_of_supplement(unit, DWARF_INFO), value);
    if (form == FORM_REF_SIG8)
        return type_with_id(unit, value);
    return form == FORM_REF_ADDR ? id_in(unit->file->sections[DWARF_INFO], value) : 0;
}

static uint64_t offset_in_table(const struct dwarf_unit *unit, enum dwarf_section kind,
                                uint64_t table, uint64_t index)
{
    return span_fixed(unit->file->sections[kind], table + index * unit->offset_bytes,
                      unit->offset_bytes);
}

struct span dwarf_text(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                       enum dwarf_field field)
{
    uint64_t form = entry->forms[field], at = entry->values[field];
    if (form == FORM_STRING)
        return span_text_at(unit->bytes, at);
    if (form == FORM_STRP_SUP)
        return span_text_at(section_of_supplement(unit, DWARF_STR), at);
    if (form == FORM_STRX || (form >= FORM_STRX1 && form <= FORM_STRX4))
        at = offset_in_table(unit, DWARF_STR_OFFSETS, unit->bases.strings, at);
    else if (form != FORM_STRP && form != FORM_LINE_STRP)
        return (struct span){0};
    return span_text_at(unit->file->sections[form == FORM_LINE_STRP ? DWARF_LINE_STR : DWARF_STR],
                        at);
}

bool dwarf_number(const struct dwarf_entry *entry, enum dwarf_field field, uint64_t *number)
{
    static const uint8_t FORMS[] = {0x05, 0x06, 0x07, 0x0b, FORM_SDATA, 0x0f, FORM_IMPLICIT_CONST};
    *number = entry->values[field];
    return memchr(FORMS, entry->forms[field], sizeof FORMS) != NULL;
}

static uint64_t address_at(const struct dwarf_unit *unit, uint64_t index)
{
    return span_fixed(unit->file->sections[DWARF_ADDR], unit->bases.addresses + index * 8, 8);
}

/* A list of ranges or of locations, on its way through it. */
struct list {
    const struct dwarf_unit *unit;
    struct cursor in;
    bool has_locations;
    uint64_t base, start, end;
};

static struct list list_of(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                           enum dwarf_field field)
{
    bool has_locations = field == AT_LOCATION;
    enum dwarf_section kind = unit->version < 5 ? (has_locations ? DWARF_LOC : DWARF_RANGES)
                              : has_locations   ? DWARF_LOCLISTS
                                                : DWARF_RNGLISTS;
    uint64_t at = entry->values[field];
    uint64_t table = has_locations ? unit->bases.locations : unit->bases.ranges;
    if (entry->forms[field] == FORM_LOCLISTX || entry->forms[field] == FORM_RNGLISTX)
        at = table + offset_in_table(unit, kind, table, at);
    else if (kind == DWARF_RANGES && unit->file->is_split)
        at += table;
    return (struct list){unit, cursor_over(span_from(unit->file->sections[kind], at)),
                         has_locations, .base = unit->bases.code};
}

/* Reads the range of one item, or changes the base. Returns its kind. GNU's split lists of
 * locations are those of version 5 but for their lengths, and lists of ranges have no default. */
static uint64_t take_range(struct list *list)
{
    const struct dwarf_unit *unit = list->unit;
    struct cursor *in = &list->in;
    if (unit->version < 5 && !(list->has_locations && unit->file->is_split)) {
        uint64_t first = cursor_fixed(in, 8), second = cursor_fixed(in, 8);
        list->base = first == UINT64_MAX ? second : list->base;
        list->start = list->base + first;
        list->end = list->base + second;
        return first == UINT64_MAX ? LIST_BASE : first || second ? LIST_OFFSETS : LIST_END;
    }
    uint64_t kind = cursor_fixed(in, 1);
    kind += !list->has_locations && kind >= LIST_DEFAULT;
    if (kind == LIST_END || kind == LIST_DEFAULT || kind > LIST_ADDRESS_AND_LENGTH)
        return LIST_END;
    uint64_t start = kind >= LIST_BASE ? cursor_fixed(in, 8) : cursor_varint(in);
    start = kind < LIST_OFFSETS ? address_at(unit, start) : start;
    if (kind == LIST_BASE || kind == LIST_BASE_INDEX) {
        list->base = start;
        return LIST_BASE;
    }
    uint64_t end = kind == LIST_ADDRESSES                               ? cursor_fixed(in, 8)
                   : kind == LIST_INDEX_AND_LENGTH && unit->version < 5 ? cursor_fixed(in, 4)
                                                                        : cursor_varint(in);
    end = kind == LIST_INDEXES ? address_at(unit, end) : end;
    end += kind == LIST_INDEX_AND_LENGTH || kind == LIST_ADDRESS_AND_LENGTH ? start : 0;
    list->start = start + (kind == LIST_OFFSETS ? list->base : 0);
    list->end = end + (kind == LIST_OFFSETS ? list->base : 0);
    return kind;
}

/* If the code has several ranges, GCC lists the main part before the cold part. */
uint64_t dwarf_start(const struct dwarf_unit *unit, const struct dwarf_entry *entry)
{
    uint64_t low = entry->values[AT_LOW_PC], kind;
    if (entry->forms[AT_LOW_PC])
        return entry->forms[AT_LOW_PC] == FORM_ADDR ? low : address_at(unit, low);
    if (!entry->forms[AT_RANGES])
        return 0;
    struct list list = list_of(unit, entry, AT_RANGES);
    while ((kind = take_range(&list)) == LIST_BASE)
        continue;
    return kind == LIST_END ? 0 : list.start;
}

/* GCC gives a value that moves before the first instruction a range of no length. */
struct span dwarf_location_at(const struct dwarf_unit *unit, const struct dwarf_entry *variable,
                              uint64_t address)
{
    uint64_t form = variable->forms[AT_LOCATION];
    if (!form || form == FORM_EXPRLOC || form == FORM_BLOCK1) {
        struct cursor in = cursor_over(span_from(unit->bytes, variable->values[AT_LOCATION]));
        return cursor_take(&in, !form                 ? 0
                                : form == FORM_BLOCK1 ? cursor_fixed(&in, 1)
                                                      : cursor_varint(&in));
    }
    struct list list = list_of(unit, variable, AT_LOCATION);
    for (uint64_t kind; (kind = take_range(&list));) {
        if (kind == LIST_BASE)
            continue;
        struct span expression = cursor_take(&list.in, unit->version < 5 ? cursor_fixed(&list.in, 2)
                                                                         : cursor_varint(&list.in));
        if (address == list.start || (address > list.start && address < list.end))
            return expression;
    }
    return (struct span){0};
}
