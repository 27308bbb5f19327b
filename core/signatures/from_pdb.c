/* Makes signatures from a PDB. The id of a type is its index. The layouts are those of Microsoft's
 * cvinfo.h. */
#include "core/objects/pe/pdb.h"
#include "core/objects/pe/pdb_streams.h"
#include "core/signatures/types.h"

enum { STREAM_TYPES = 2, FIRST_INDEX = 0x1000, MOST_HOPS = 16 };

enum {
    LEAF_MODIFIER = 0x1001,
    LEAF_POINTER = 0x1002,
    LEAF_PROCEDURE = 0x1008,
    LEAF_METHOD_TYPE = 0x1009,
    LEAF_BASE_CLASS = 0x1400,
    LEAF_VIRTUAL_TABLE = 0x1409,
    LEAF_ENUMERATOR = 0x1502,
    LEAF_ARRAY = 0x1503,
    LEAF_CLASS = 0x1504,
    LEAF_STRUCTURE = 0x1505,
    LEAF_UNION = 0x1506,
    LEAF_ENUMERATION = 0x1507,
    LEAF_MEMBER = 0x150d,
    LEAF_ONE_METHOD = 0x1511,
    LEAF_NUMBER = 0x8000,
};

enum {
    RECORD_END = 0x0006,
    RECORD_FRAME = 0x1012,
    RECORD_BLOCK = 0x1103,
    RECORD_BESIDE_REGISTER = 0x1111,
    RECORD_LOCAL = 0x113e,
    RECORD_INLINED = 0x114d,
};

enum {
    IS_DECLARATION = 0x80,
    LOCAL_IS_PARAMETER = 1,
    LOCAL_IS_REMOVED = 0x100,
    FRAME_IS_OPTIMISED = 1 << 20,
    RETURNS_CLASS = 1,
};

struct reader {
    const struct signature_search *search;
    struct buffer stream, records; /* the second has a struct span for each type */
};

static struct span record_of(const struct reader *reader, uint64_t id)
{
    struct span record = {0};
    if (id >= FIRST_INDEX)
        span_copy_out(&record, buffer_span(&reader->records), (id - FIRST_INDEX) * sizeof record,
                      sizeof record);
    return record;
}

/* A small number stands for itself. A large one follows a leaf that gives its size and sign. */
static uint64_t take_number(struct cursor *in)
{
    static const int8_t SIZES[] = {-1, -2, 2, -4, 4, 0, 0, 0, 0, 8, 8};
    uint64_t leaf = cursor_fixed(in, 2);
    if (leaf < LEAF_NUMBER)
        return leaf;
    int size = leaf - LEAF_NUMBER < sizeof SIZES ? SIZES[leaf - LEAF_NUMBER] : 0;
    uint64_t number = cursor_fixed(in, (size_t)(size < 0 ? -size : size));
    return size < 0 && number >> (-8 * size - 1) ? number | UINT64_MAX << -8 * size : number;
}

static struct span take_name(struct cursor *in)
{
    struct span name = span_text_at((struct span){in->at, in->left}, 0);
    cursor_take(in, name.bytes + 1);
    return name;
}

/* Returns the name of a record or an enumeration, and its size. */
static struct span name_of(struct span record, uint64_t *bytes)
{
    uint64_t leaf = span_fixed(record, 0, 2);
    if (leaf < LEAF_CLASS || leaf > LEAF_ENUMERATION)
        return (struct span){0};
    struct cursor in = cursor_over(span_from(record, leaf == LEAF_UNION         ? 10
                                                     : leaf == LEAF_ENUMERATION ? 14
                                                                                : 18));
    *bytes = leaf == LEAF_ENUMERATION ? 0 : take_number(&in);
    return take_name(&in);
}

/* Most types refer to a record by its declaration. */
static uint64_t definition_of(const struct reader *reader, uint64_t id)
{
    uint64_t bytes;
    struct span name = name_of(record_of(reader, id), &bytes), other;
    if (!name.bytes || !(span_fixed(record_of(reader, id), 4, 2) & IS_DECLARATION))
        return id;
    for (uint64_t i = FIRST_INDEX; (other = record_of(reader, i)).bytes; i++)
        if (!(span_fixed(other, 4, 2) & IS_DECLARATION) && span_equal(name_of(other, &bytes), name))
            return i;
    return id;
}

static struct type describe_built_in(uint64_t id)
{
    static const struct {
        uint8_t id, class, bytes;
    } TYPES[] = {{0x03, CLASS_VOID, 0},     {0x08, CLASS_SIGNED, 4},   {0x10, CLASS_SIGNED, 1},
                 {0x11, CLASS_SIGNED, 2},   {0x12, CLASS_SIGNED, 4},   {0x13, CLASS_SIGNED, 8},
                 {0x20, CLASS_UNSIGNED, 1}, {0x21, CLASS_UNSIGNED, 2}, {0x22, CLASS_UNSIGNED, 4},
                 {0x23, CLASS_UNSIGNED, 8}, {0x30, CLASS_BOOLEAN, 1},  {0x40, CLASS_FLOAT, 4},
                 {0x41, CLASS_FLOAT, 8},    {0x68, CLASS_SIGNED, 1},   {0x69, CLASS_UNSIGNED, 1},
                 {0x70, CLASS_SIGNED, 1},   {0x71, CLASS_UNSIGNED, 2}, {0x72, CLASS_SIGNED, 2},
                 {0x73, CLASS_UNSIGNED, 2}, {0x74, CLASS_SIGNED, 4},   {0x75, CLASS_UNSIGNED, 4},
                 {0x76, CLASS_SIGNED, 8},   {0x77, CLASS_UNSIGNED, 8}};
    if (id >> 8)
        return (struct type){CLASS_POINTER, id, 8, .target = (uint8_t)id};
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++)
        if (TYPES[i].id == id)
            return (struct type){TYPES[i].class, id, TYPES[i].bytes, .is_char = id == 0x70};
    return (struct type){0};
}

static struct type describe(void *context, uint64_t id)
{
    for (int hop = 0; hop < MOST_HOPS && span_fixed(record_of(context, id), 0, 2) == LEAF_MODIFIER;
         hop++)
        id = span_fixed(record_of(context, id), 2, 4);
    if (id < FIRST_INDEX)
        return describe_built_in(id);
    struct type type = {.id = definition_of(context, id)};
    struct span record = record_of(context, type.id), name = name_of(record, &type.bytes);
    uint64_t leaf = span_fixed(record, 0, 2), mode = span_fixed(record, 6, 1) >> 5;
    struct cursor size = cursor_over(span_from(record, 10));
    if (leaf == LEAF_POINTER && mode != 2 && mode != 3)
        return (struct type){mode ? CLASS_REFERENCE : CLASS_POINTER, id, 8,
                             .target = span_fixed(record, 2, 4)};
    if (leaf == LEAF_ARRAY)
        return (struct type){CLASS_ARRAY, id, take_number(&size),
                             .target = span_fixed(record, 2, 4)};
    if (leaf == LEAF_ENUMERATION) {
        struct type number = describe_built_in(span_fixed(record, 6, 4));
        return (struct type){number.class, type.id, number.bytes, .is_enum = true};
    }
    type.class = name.bytes ? CLASS_RECORD : CLASS_UNKNOWN;
    /* In a debug build, a pointer comes first. */
    if (span_equal(
            name,
            span_of_text("std::basic_string<char,std::char_traits<char>,std::allocator<char> >")) &&
        (type.bytes == 32 || type.bytes == 40)) {
        type.string = READ_MSVC_STRING;
        type.string_offset = (uint32_t)type.bytes - 32;
    }
    if (span_starts_with(name, "std::__cxx11::basic_string<char,") && type.bytes == 32)
        type.string = READ_GNU_STRING;
    return type;
}

struct field {
    uint64_t leaf, type, number;
    struct span name;
};

/* Returns false at the end of a list of fields, and at a kind whose size is not known here. */
static bool take_field(struct cursor *list, struct field *field)
{
    while (list->left && *list->at > 0xf0)
        cursor_take(list, 1);
    *field = (struct field){.leaf = cursor_fixed(list, 2)};
    uint64_t leaf = field->leaf, property = cursor_fixed(list, 2) >> 2 & 7;
    if (leaf != LEAF_ENUMERATOR)
        field->type = cursor_fixed(list, 4);
    if (leaf == LEAF_ENUMERATOR || leaf == LEAF_MEMBER || leaf == LEAF_BASE_CLASS)
        field->number = take_number(list);
    cursor_take(list, leaf == LEAF_ONE_METHOD && (property == 4 || property == 6) ? 4 : 0);
    bool has_name = leaf == LEAF_ENUMERATOR || (leaf >= LEAF_MEMBER && leaf <= LEAF_ONE_METHOD);
    if (has_name)
        field->name = take_name(list);
    return !list->failed && (has_name || leaf == LEAF_BASE_CLASS || leaf == LEAF_VIRTUAL_TABLE);
}

static struct cursor fields_of(const struct reader *reader, const struct type *type)
{
    uint64_t list = span_fixed(record_of(reader, type->id), type->is_enum ? 10 : 6, 4);
    return cursor_over(span_from(record_of(reader, list), 2));
}

static bool find_member(void *context, const struct type *record, struct span name,
                        uint64_t *offset, uint64_t *id)
{
    struct field field;
    for (struct cursor list = fields_of(context, record); take_field(&list, &field);) {
        *offset = 0;
        *id = field.type;
        struct type base = field.leaf == LEAF_BASE_CLASS ? describe(context, field.type) : *record;
        if (base.id < record->id ? find_member(context, &base, name, offset, id)
                                 : field.leaf == LEAF_MEMBER && span_equal(field.name, name)) {
            *offset += field.number;
            return true;
        }
    }
    return false;
}

static void put_enumerators(void *context, const struct type *type, struct buffer *out)
{
    struct field field;
    for (struct cursor list = fields_of(context, type); take_field(&list, &field);) {
        buffer_put_varint(out, field.number);
        buffer_put_string(out, field.name);
    }
}

/* A PDB does not say which small records are passed by their address, but the way matters only for
 * the result. */
static struct passing passing(void *context, const struct type *record)
{
    (void)context, (void)record;
    return (struct passing){.way = PASSED_PLAINLY};
}

/* The parameters are the first locals. The optimiser may change how a static function is called. */
static void add_formals(const struct pdb_symbol *function, uint64_t count,
                        struct declaration *declaration)
{
    for (struct cursor records = cursor_over(function->rest); records.left;) {
        struct span record = cursor_take(&records, cursor_fixed(&records, 2));
        uint64_t kind = span_fixed(record, 0, 2), flags = span_fixed(record, 6, 2);
        if (kind == RECORD_END || kind == RECORD_BLOCK || kind == RECORD_INLINED)
            break;
        if (kind == RECORD_FRAME)
            declaration->has_lost_result =
                function->is_static && span_fixed(record, 24, 4) & FRAME_IS_OPTIMISED;
        bool is_local = kind == RECORD_LOCAL && flags & LOCAL_IS_PARAMETER;
        if ((!is_local && kind != RECORD_BESIDE_REGISTER) || declaration->count >= count)
            continue;
        struct formal formal = {span_text_at(record, is_local ? 8 : 12),
                                span_fixed(record, is_local ? 2 : 6, 4),
                                is_local && flags & LOCAL_IS_REMOVED, PLACE_UNKNOWN};
        declaration->has_moved_arguments |= function->is_static && formal.is_removed;
        if (!span_starts_with(formal.name, "__$"))
            declaration->formals[declaration->count++] = formal;
    }
    declaration->has_moved_arguments |= declaration->count + 1 < count;
}

static void read_function(void *context, const struct pdb_symbol *function)
{
    struct reader *reader = context;
    const struct signature_search *search = reader->search;
    struct span type = record_of(reader, function->type), wish, symbol;
    bool is_method = span_fixed(type, 0, 2) == LEAF_METHOD_TYPE;
    if (function->is_variable || (!is_method && span_fixed(type, 0, 2) != LEAF_PROCEDURE) ||
        !search->wants(search->context, function->offset, &wish, &symbol))
        return;
    bool has_this = is_method && span_fixed(type, 10, 4);
    struct declaration declaration = {
        .result = span_fixed(type, 2, 4), .is_windows = true, .returns_after_this = has_this};
    declaration.returns_by_address =
        has_this || span_fixed(type, is_method ? 15 : 7, 1) & RETURNS_CLASS;
    uint64_t count = span_fixed(type, is_method ? 16 : 8, 2) + has_this;
    add_formals(function, count < MOST_FORMALS ? count : MOST_FORMALS, &declaration);
    struct signature signature = {0};
    signature_make(&signature, &declaration,
                   &(struct type_reader){describe, passing, find_member, put_enumerators, reader},
                   wish);
    search->take(search->context, function->offset, &signature);
}

bool signatures_from_pdb(struct span file, const struct signature_search *search)
{
    struct reader reader = {.search = search};
    struct pdb_streams pdb;
    pdb_streams_init(&pdb, file);
    struct span stream = pdb_streams_read(&pdb, STREAM_TYPES, UINT32_MAX, &reader.stream);
    for (struct cursor in = cursor_over(span_from(stream, span_fixed(stream, 4, 4))); in.left;) {
        struct span record = cursor_take(&in, cursor_fixed(&in, 2));
        buffer_put(&reader.records, &record, sizeof record);
    }
    bool has_memory =
        !pdb.failed && !reader.records.failed && pdb_visit_symbols(file, read_function, &reader);
    pdb_streams_deinit(&pdb);
    buffer_deinit(&reader.stream);
    buffer_deinit(&reader.records);
    return has_memory;
}
