/* Makes signatures from DWARF. The id of a type is that of its entry. */
#include "core/signatures/types.h"

enum {
    TAG_ARRAY = 0x01,
    TAG_CLASS = 0x02,
    TAG_ENUMERATION = 0x04,
    TAG_PARAMETER = 0x05,
    TAG_MEMBER = 0x0d,
    TAG_POINTER = 0x0f,
    TAG_REFERENCE = 0x10,
    TAG_STRUCTURE = 0x13,
    TAG_TYPEDEF = 0x16,
    TAG_UNION = 0x17,
    TAG_INHERITANCE = 0x1c,
    TAG_BASE = 0x24,
    TAG_CONST = 0x26,
    TAG_ENUMERATOR = 0x28,
    TAG_SUBPROGRAM = 0x2e,
    TAG_VOLATILE = 0x35,
    TAG_RESTRICT = 0x37,
    TAG_RVALUE_REFERENCE = 0x42,
    TAG_ATOMIC = 0x47,
    TAG_PARAMETER_PACK = 0x4108,
};

enum {
    IS_BOOLEAN = 2,
    IS_FLOAT = 4,
    IS_SIGNED,
    IS_SIGNED_CHAR,
    IS_UNSIGNED,
    IS_UNSIGNED_CHAR,
    IS_UTF = 16
};
enum { CALLED_NORMALLY = 1, RECORD_BY_ADDRESS = 4, LANGUAGE_ASSEMBLY = 0x8001 };
enum { OPERATION_REGISTER_0 = 0x50, NO_ID = 0, UNKNOWN_ID = 1, MOST_HOPS = 16, MOST_VISITS = 400 };

/* An entry, with a unit that stands at its first child. */
struct node {
    struct dwarf_unit unit;
    struct dwarf_entry entry;
};

struct reader {
    struct dwarf_unit unit;
    unsigned budget; /* of visits, since damaged types may contain themselves */
    uint64_t base;   /* of the addresses */
    const struct signature_search *search;
};

static bool open_node(const struct reader *reader, uint64_t id, struct node *node)
{
    node->unit = reader->unit;
    if (id <= UNKNOWN_ID || !dwarf_seek_entry(&node->unit, id, &node->entry))
        return false;
    /* Under -fdebug-types-section, the entry may only stand for one in a unit of its own. */
    id = dwarf_reference(&node->unit, &node->entry, AT_SIGNATURE);
    return !id || dwarf_seek_entry(&node->unit, id, &node->entry);
}

/* Before the first child, `child` is all zero. */
static bool next_child(struct node *parent, struct dwarf_entry *child)
{
    for (size_t depth = child->has_children; depth && dwarf_take_entry(&parent->unit, child);)
        depth = child->tag ? depth + child->has_children : depth - 1;
    return parent->entry.has_children && dwarf_take_entry(&parent->unit, child) && child->tag;
}

/* Moves to the entry that has a field, among those that an entry completes. */
static bool find_field(struct node *node, enum dwarf_field field)
{
    for (int hop = 0; hop < MOST_HOPS && !node->entry.forms[field]; hop++) {
        uint64_t at = dwarf_reference(&node->unit, &node->entry,
                                      node->entry.forms[AT_ORIGIN] ? AT_ORIGIN : AT_SPECIFICATION);
        if (!at || !dwarf_seek_entry(&node->unit, at, &node->entry))
            return false;
    }
    return node->entry.forms[field];
}

static uint64_t type_of(struct node node)
{
    if (!find_field(&node, AT_TYPE))
        return NO_ID;
    uint64_t id = dwarf_reference(&node.unit, &node.entry, AT_TYPE);
    return id ? id : UNKNOWN_ID;
}

static struct span name_of(struct node node)
{
    return find_field(&node, AT_NAME) ? dwarf_text(&node.unit, &node.entry, AT_NAME)
                                      : (struct span){0};
}

static bool has_field(struct node node, enum dwarf_field field)
{
    return find_field(&node, field);
}

static bool contains(struct span text, const char *part)
{
    for (size_t at = 0; at < text.bytes; at++)
        if (span_starts_with(span_from(text, at), part))
            return true;
    return false;
}

static struct type describe_base(const struct node *node, struct type type)
{
    static const uint8_t CLASSES[IS_UTF + 1] = {
        [IS_BOOLEAN] = CLASS_BOOLEAN,   [IS_FLOAT] = CLASS_FLOAT,
        [IS_SIGNED] = CLASS_SIGNED,     [IS_SIGNED_CHAR] = CLASS_SIGNED,
        [IS_UNSIGNED] = CLASS_UNSIGNED, [IS_UNSIGNED_CHAR] = CLASS_UNSIGNED,
        [IS_UTF] = CLASS_UNSIGNED};
    uint64_t encoding = node->entry.values[AT_ENCODING];
    type.class = encoding <= IS_UTF ? CLASSES[encoding] : CLASS_UNKNOWN;
    type.is_char = span_equal(name_of(*node), span_of_text("char"));
    return type;
}

static struct type describe(void *context, uint64_t id);

static struct type describe_array(struct reader *reader, struct node *node, struct type type)
{
    type.class = CLASS_ARRAY;
    type.bytes = describe(reader, type.target).bytes;
    for (struct dwarf_entry range = {0}; next_child(node, &range);) {
        uint64_t count;
        if (!dwarf_number(&range, AT_COUNT, &count))
            count = dwarf_number(&range, AT_UPPER_BOUND, &count) ? count + 1 : 0;
        type.bytes *= count;
    }
    return type;
}

static struct type describe_record(const struct node *node, struct type type)
{
    struct span name = name_of(*node);
    type.class = CLASS_RECORD;
    if (span_starts_with(name, "basic_string<char, std::") && contains(name, "::allocator<char>"))
        type.string = contains(name, "std::__1::") ? READ_LLVM_STRING : READ_GNU_STRING;
    return type;
}

static struct type describe(void *context, uint64_t id)
{
    struct reader *reader = context;
    struct node node;
    if (!reader->budget || !open_node(reader, id, &node))
        return (struct type){.class = id == NO_ID ? CLASS_VOID : CLASS_UNKNOWN};
    reader->budget--;
    struct type type = {
        .id = id, .bytes = node.entry.values[AT_BYTE_SIZE], .target = type_of(node)};
    switch (node.entry.tag) {
    case TAG_TYPEDEF:
    case TAG_CONST:
    case TAG_VOLATILE:
    case TAG_RESTRICT:
    case TAG_ATOMIC:
        return type.target == id ? type : describe(reader, type.target);
    case TAG_BASE:
        return describe_base(&node, type);
    case TAG_ENUMERATION:
        type.class =
            describe(reader, type.target).class == CLASS_UNSIGNED ? CLASS_UNSIGNED : CLASS_SIGNED;
        type.is_enum = true;
        return type;
    case TAG_POINTER:
    case TAG_REFERENCE:
    case TAG_RVALUE_REFERENCE:
        type.class = node.entry.tag == TAG_POINTER ? CLASS_POINTER : CLASS_REFERENCE;
        type.bytes = 8;
        return type;
    case TAG_ARRAY:
        return describe_array(reader, &node, type);
    case TAG_STRUCTURE:
    case TAG_CLASS:
    case TAG_UNION:
        return describe_record(&node, type);
    default:
        return type;
    }
}

static bool is_data(const struct dwarf_entry *child)
{
    return (child->tag == TAG_MEMBER && !child->forms[AT_DECLARATION]) ||
           child->tag == TAG_INHERITANCE;
}

/* The members of a base class or an unnamed member count as the record's own. */
static bool find_member(void *context, const struct type *record, struct span name,
                        uint64_t *offset, uint64_t *id)
{
    struct node node;
    if (!open_node(context, record->id, &node))
        return false;
    for (struct dwarf_entry child = {0}; next_child(&node, &child);) {
        uint64_t at = 0;
        if (!is_data(&child) || child.forms[AT_BIT_SIZE] ||
            (child.forms[AT_MEMBER_LOCATION] && !dwarf_number(&child, AT_MEMBER_LOCATION, &at)))
            continue;
        *offset = 0;
        *id = dwarf_reference(&node.unit, &child, AT_TYPE);
        struct type inner = child.forms[AT_NAME] ? (struct type){0} : describe(context, *id);
        if (inner.class == CLASS_RECORD
                ? find_member(context, &inner, name, offset, id)
                : span_equal(dwarf_text(&node.unit, &child, AT_NAME), name)) {
            *offset += at;
            return true;
        }
    }
    return false;
}

struct contents {
    unsigned integer_halves, float_halves; /* a bit for each 8 bytes that hold such a number */
    bool has_string, is_doubtful;
};

/* GCC does not say whether a class is passed by its address. One that holds a string is, and one
 * with member functions might be. */
static void survey(struct reader *reader, struct type type, uint64_t offset, struct contents *found)
{
    while (type.class == CLASS_ARRAY) {
        uint64_t bytes = type.bytes;
        type = describe(reader, type.target);
        if (bytes > type.bytes)
            survey(reader, type, offset + bytes - type.bytes, found);
    }
    struct node node;
    if (type.class != CLASS_RECORD || !open_node(reader, type.id, &node)) {
        found->is_doubtful |=
            type.class == CLASS_UNKNOWN || type.bytes - 1 >= 8 || offset % type.bytes;
        *(type.class == CLASS_FLOAT ? &found->float_halves : &found->integer_halves) |=
            offset < 8 ? 1 : 2;
        return;
    }
    found->has_string |= type.string != READ_NOTHING;
    found->is_doubtful |= node.entry.forms[AT_DECLARATION] != 0;
    for (struct dwarf_entry child = {0}; next_child(&node, &child);) {
        found->is_doubtful |= child.tag == TAG_SUBPROGRAM || child.forms[AT_BIT_SIZE];
        if (is_data(&child))
            survey(reader, describe(reader, dwarf_reference(&node.unit, &child, AT_TYPE)),
                   offset + child.values[AT_MEMBER_LOCATION], found);
    }
}

static struct passing passing(void *context, const struct type *record)
{
    struct node node;
    struct contents found = {0};
    if (open_node(context, record->id, &node) &&
        node.entry.values[AT_CONVENTION] == RECORD_BY_ADDRESS)
        return (struct passing){.way = PASSED_BY_ADDRESS};
    survey(context, *record, 0, &found);
    if (found.has_string || found.is_doubtful)
        return (struct passing){.way = found.has_string ? PASSED_BY_ADDRESS : PASSED_SOMEHOW};
    unsigned floats = found.float_halves & ~found.integer_halves;
    return (struct passing){PASSED_PLAINLY, (found.integer_halves + 1) / 2, (floats + 1) / 2};
}

static void put_enumerators(void *context, const struct type *type, struct buffer *out)
{
    struct node node;
    if (!open_node(context, type->id, &node))
        return;
    for (struct dwarf_entry child = {0}; next_child(&node, &child);) {
        if (child.tag != TAG_ENUMERATOR)
            continue;
        buffer_put_varint(out, child.values[AT_CONSTANT]);
        buffer_put_string(out, dwarf_text(&node.unit, &child, AT_NAME));
    }
}

static uint16_t register_in(struct span expression)
{
    static const unsigned ARGUMENT_REGISTERS =
        1 << REGISTER_RDI | 1 << REGISTER_RSI | 1 << REGISTER_RDX | 1 << REGISTER_RCX |
        1 << REGISTER_R8 | 1 << REGISTER_R9 | 0xff << REGISTER_XMM0;
    uint64_t number = span_fixed(expression, 0, 1) - OPERATION_REGISTER_0;
    return expression.bytes == 1 && number < PLACE_ON_STACK && ARGUMENT_REGISTERS >> number & 1
               ? (uint16_t)number
               : PLACE_UNKNOWN;
}

static void add_formals(struct node *parent, uint64_t start, struct declaration *declaration)
{
    for (struct dwarf_entry child = {0}; next_child(parent, &child);) {
        struct node node = {parent->unit, child};
        if (child.tag == TAG_PARAMETER_PACK && parent->entry.tag == TAG_SUBPROGRAM)
            add_formals(&node, start, declaration);
        if (child.tag == TAG_PARAMETER && declaration->count < MOST_FORMALS)
            declaration->formals[declaration->count++] = (struct formal){
                name_of(node), type_of(node), .is_removed = !child.forms[AT_LOCATION],
                .place = register_in(dwarf_location_at(&node.unit, &child, start))};
    }
}

/* GCC renames a function when it changes how that is called. Clang does so to any static function
 * without a word, and only a parameter that has no place gives it away. */
static void judge_convention(struct node function, struct span symbol,
                             struct declaration *declaration)
{
    bool has_removed = false, is_optimised = function.entry.forms[AT_ALL_CALLS];
    for (size_t i = 0; i < declaration->count; i++) {
        has_removed |= declaration->formals[i].is_removed;
        is_optimised |= declaration->formals[i].place != PLACE_UNKNOWN;
    }
    bool is_clangs =
        !has_field(function, AT_EXTERNAL) &&
        contains(dwarf_text(&function.unit, &function.unit.root, AT_PRODUCER), "clang");
    bool is_changed = contains(symbol, ".isra") || contains(symbol, ".constprop") ||
                      contains(symbol, ".part") ||
                      (find_field(&function, AT_CONVENTION) &&
                       function.entry.values[AT_CONVENTION] != CALLED_NORMALLY);
    declaration->has_moved_arguments = is_changed || (is_clangs && has_removed);
    declaration->has_lost_result = is_changed || (is_clangs && (is_optimised || has_removed));
}

static void read_function(struct reader *reader, const struct dwarf_entry *entry)
{
    const struct signature_search *search = reader->search;
    uint64_t base = reader->base;
    struct span wish, symbol;
    uint64_t start = dwarf_start(&reader->unit, entry);
    if (!start || !search->wants(search->context, start - base, &wish, &symbol))
        return;
    struct node function = {reader->unit, *entry};
    struct declaration declaration = {.result = type_of(function), .is_windows = base != 0};
    add_formals(&function, start, &declaration);
    judge_convention(function, symbol, &declaration);
    struct signature signature = {0};
    reader->budget = MOST_VISITS;
    signature_make(&signature, &declaration,
                   &(struct type_reader){describe, passing, find_member, put_enumerators, reader},
                   wish);
    search->take(search->context, start - base, &signature);
}

/* An assembler describes its functions as having no parameters. */
static void read_unit(void *context, struct dwarf_unit *unit)
{
    struct reader *reader = context;
    uint32_t places[DWARF_CACHED_CODES] = {0};
    if (unit->root.values[AT_LANGUAGE] == LANGUAGE_ASSEMBLY)
        return;
    reader->unit = *unit;
    reader->unit.places = places;
    for (struct dwarf_entry entry; reader->unit.in.left && dwarf_take_entry(&reader->unit, &entry);)
        if (entry.tag == TAG_SUBPROGRAM)
            read_function(reader, &entry);
    reader->unit.places = NULL;
}

void signatures_from_dwarf(struct span image, struct span path, const struct file_mapper *mapper,
                           dwarf_unpacker *unpack, const struct signature_search *search)
{
    struct reader reader = {.base = pe_of(image, false).preferred_base, .search = search};
    dwarf_files_visit(image, path, &(struct dwarf_visitor){mapper, unpack, read_unit, &reader});
}
