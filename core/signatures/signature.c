/* Places arguments by the x86-64 conventions of System V and of Windows, and follows a wish to the
 * values that it names. */
#include "core/base/array.h"
#include "core/signatures/types.h"

enum { FLOAT_REGISTERS = 8, WINDOWS_REGISTERS = 4, LARGEST_IN_REGISTERS = 16 };

/* Where the next argument goes. */
struct allotment {
    bool is_windows, is_lost;
    unsigned integers, floats;
    uint64_t stack_words;
};

/* A value on the way from its place to what is recorded. */
struct route {
    struct type type;
    struct value_source source;
    bool is_address; /* so far the source gives where the value is, not the value */
};

static uint16_t take_stack(struct allotment *allotment, uint64_t bytes)
{
    uint64_t place = PLACE_ON_STACK + 1 + allotment->stack_words;
    allotment->stack_words += (bytes + 7) / 8;
    return place < PLACE_UNKNOWN ? (uint16_t)place : PLACE_UNKNOWN;
}

static uint16_t take_word(struct allotment *allotment, bool is_float)
{
    static const uint8_t OF_SYSTEM_V[] = {REGISTER_RDI, REGISTER_RSI, REGISTER_RDX,
                                          REGISTER_RCX, REGISTER_R8,  REGISTER_R9};
    static const uint8_t OF_WINDOWS[] = {REGISTER_RCX, REGISTER_RDX, REGISTER_R8, REGISTER_R9};
    uint64_t position = allotment->stack_words;
    if (allotment->is_windows) {
        uint16_t home = take_stack(allotment, 8);
        if (position >= WINDOWS_REGISTERS)
            return home;
        return is_float ? (uint16_t)(REGISTER_XMM0 + position) : OF_WINDOWS[position];
    }
    if (is_float && allotment->floats < FLOAT_REGISTERS)
        return (uint16_t)(REGISTER_XMM0 + allotment->floats++);
    if (!is_float && allotment->integers < COUNT_OF(OF_SYSTEM_V))
        return OF_SYSTEM_V[allotment->integers++];
    return take_stack(allotment, 8);
}

static bool is_small_on_windows(uint64_t bytes)
{
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

/* Under System V, a wide number or a record whose way is unknown hides where the rest go. */
static void place_argument(struct allotment *allotment, struct route *route,
                           const struct type_reader *types)
{
    const struct type *type = &route->type;
    bool is_record = type->class == CLASS_RECORD;
    struct passing passing = {type->string ? PASSED_BY_ADDRESS : PASSED_SOMEHOW, 0, 0};
    if (is_record && !type->string)
        passing = types->passing(types->context, type);
    route->is_address = passing.way == PASSED_BY_ADDRESS ||
                        (is_record && allotment->is_windows && !is_small_on_windows(type->bytes));
    route->source.place = PLACE_UNKNOWN;
    if (route->is_address || allotment->is_windows ||
        (!is_record && type->class != CLASS_UNKNOWN && type->bytes <= 8)) {
        route->source.place = take_word(allotment, type->class == CLASS_FLOAT);
    } else if (passing.way != PASSED_PLAINLY) {
        allotment->is_lost = true;
    } else if (type->bytes > LARGEST_IN_REGISTERS || allotment->integers + passing.integers > 6 ||
               allotment->floats + passing.floats > FLOAT_REGISTERS) {
        take_stack(allotment, type->bytes);
    } else {
        allotment->integers += passing.integers;
        allotment->floats += passing.floats;
    }
}

/* Whether the caller passes an address at which the result is to be made. */
static bool is_returned_in_memory(struct allotment *allotment, const struct type *type,
                                  const struct type_reader *types)
{
    allotment->is_lost |= type->class == CLASS_UNKNOWN;
    if (type->class != CLASS_RECORD)
        return allotment->is_windows && type->class == CLASS_FLOAT && type->bytes > 8;
    if (type->string || (allotment->is_windows ? !is_small_on_windows(type->bytes)
                                               : type->bytes > LARGEST_IN_REGISTERS))
        return true;
    struct passing passing = types->passing(types->context, type);
    allotment->is_lost |= passing.way == PASSED_SOMEHOW;
    return passing.way == PASSED_BY_ADDRESS;
}

static bool load(struct route *route)
{
    route->is_address = false;
    return route->source.loads++ < MOST_LOADS;
}

/* Goes from a pointer or a reference to what it leads to. */
static bool follow(struct route *route, const struct type_reader *types)
{
    if (route->is_address && !load(route))
        return false;
    route->type = types->describe(types->context, route->type.target);
    route->is_address = true;
    return true;
}

static bool follow_member(struct route *route, struct span name, const struct type_reader *types)
{
    uint64_t offset, id;
    for (int i = 0; i < 2; i++)
        if ((route->type.class == CLASS_POINTER || route->type.class == CLASS_REFERENCE) &&
            !follow(route, types))
            return false;
    if (route->type.class != CLASS_RECORD || route->type.string ||
        !types->find_member(types->context, &route->type, name, &offset, &id))
        return false;
    route->source.offsets[route->source.loads] += (uint32_t)offset;
    route->source.place = route->is_address ? route->source.place : PLACE_UNKNOWN;
    route->type = types->describe(types->context, id);
    return true;
}

/* Decides how the value at the end of a route is read, and returns its type in the format. */
static enum parameter_type finish(struct route *route, const struct type_reader *types)
{
    static const uint8_t TYPES[CLASS_RECORD + 1] = {
        [CLASS_SIGNED] = TYPE_SIGNED,   [CLASS_UNSIGNED] = TYPE_UNSIGNED,
        [CLASS_BOOLEAN] = TYPE_BOOLEAN, [CLASS_FLOAT] = TYPE_FLOAT,
        [CLASS_POINTER] = TYPE_POINTER, [CLASS_REFERENCE] = TYPE_POINTER};
    struct value_source *source = &route->source;
    const struct type *type = &route->type;
    struct type target = {0};
    if (type->class >= CLASS_POINTER && type->class <= CLASS_ARRAY)
        target = types->describe(types->context, type->target);
    bool is_wanted = target.string || (target.class > CLASS_VOID && target.class <= CLASS_POINTER);
    if (type->class == CLASS_REFERENCE && is_wanted)
        return follow(route, types) ? finish(route, types) : TYPE_UNKNOWN;
    if (source->place == PLACE_UNKNOWN)
        return TYPE_UNKNOWN;
    if (route->is_address && (type->string || (type->class == CLASS_ARRAY && target.is_char))) {
        source->reading = (uint8_t)(type->string ? type->string : READ_C_STRING);
        source->bytes = type->bytes && type->bytes < UINT8_MAX ? (uint8_t)type->bytes : UINT8_MAX;
        source->offsets[source->loads] += type->string_offset;
        return TYPE_TEXT;
    }
    if (!TYPES[type->class] || type->bytes - 1 >= 8 || (route->is_address && !load(route)) ||
        (type->class == CLASS_FLOAT && type->bytes < 4))
        return TYPE_UNKNOWN;
    bool is_text = type->class == CLASS_POINTER && target.is_char;
    source->reading = is_text ? READ_C_STRING : READ_NUMBER;
    source->bytes = is_text ? UINT8_MAX : (uint8_t)type->bytes;
    source->is_plain = !is_text && !source->loads && source->place < REGISTER_XMM0;
    return is_text ? TYPE_TEXT : TYPES[type->class];
}

/* A result has no name. */
static void add_value(struct signature *signature, struct route route, struct span name,
                      const struct type_reader *types)
{
    if (name.bytes && signature->count == MOST_PARAMETERS) {
        signature->is_cut = true;
        return;
    }
    struct buffer enumerators = {0};
    struct parameter parameter = {finish(&route, types), 8, !name.bytes, name, {0}};
    if (route.source.reading == READ_NUMBER)
        parameter.bytes = route.source.bytes;
    if (route.source.reading == READ_NUMBER && route.type.is_enum)
        types->put_enumerators(types->context, &route.type, &enumerators);
    parameter.enumerators = buffer_span(&enumerators);
    parameter_write(&signature->parameters, &parameter);
    signature->parameters.failed |= enumerators.failed;
    buffer_deinit(&enumerators);
    *(name.bytes ? &signature->arguments[signature->count++] : &signature->result) = route.source;
}

struct span take_item(struct cursor *list, char separator)
{
    const uint8_t *end = list->left ? memchr(list->at, separator, list->left) : NULL;
    struct span item = cursor_take(list, end ? (size_t)(end - list->at) : list->left);
    cursor_take(list, end != NULL);
    while (span_starts_with(item, " "))
        item = span_from(item, 1);
    while (item.bytes && span_ends_with(item, " "))
        item.bytes--;
    return item;
}

/* Takes a name, and the `->` or `.` after it. */
static struct span take_name(struct cursor *path)
{
    size_t bytes = 0;
    while (bytes < path->left && path->at[bytes] != '.' && path->at[bytes] != '-')
        bytes++;
    struct span name = cursor_take(path, bytes);
    cursor_take(path, !path->left ? 0 : *path->at == '.' ? 1 : 2);
    return name;
}

/* A parameter without a name is `arg1` and so on. */
static struct span name_of(const struct declaration *declaration, size_t index, char room[5])
{
    size_t bytes = 3;
    memcpy(room, (const char[]){'a', 'r', 'g'}, bytes);
    if (index + 1 >= 10)
        room[bytes++] = (char)('0' + (index + 1) / 10);
    room[bytes++] = (char)('0' + (index + 1) % 10);
    struct span name = declaration->formals[index].name;
    return name.bytes ? name : (struct span){room, bytes};
}

static void add_item(struct signature *signature, const struct declaration *declaration,
                     const struct route *routes, struct span item, const struct type_reader *types)
{
    char room[5];
    struct cursor path = cursor_over(item);
    struct span name = take_name(&path);
    size_t index = 0;
    while (index < declaration->count && !span_equal(name, name_of(declaration, index, room)))
        index++;
    bool is_found = index < declaration->count;
    struct route route = is_found ? routes[index] : (struct route){0};
    while (is_found && path.left)
        is_found = follow_member(&route, take_name(&path), types);
    if (is_found)
        add_value(signature, route, item, types);
    else
        signature->unknown_item = item;
}

void signature_make(struct signature *signature, const struct declaration *declaration,
                    const struct type_reader *types, struct span wish)
{
    struct allotment allotment = {declaration->is_windows, declaration->has_moved_arguments, 0, 0,
                                  0};
    struct route result = {.type = types->describe(types->context, declaration->result)};
    result.is_address = (declaration->returns_by_address && result.type.class == CLASS_RECORD) ||
                        is_returned_in_memory(&allotment, &result.type, types);
    result.source.place =
        result.type.class == CLASS_FLOAT && !result.is_address ? REGISTER_XMM0 : REGISTER_RAX;
    if (declaration->has_lost_result)
        result.source.place = PLACE_UNKNOWN;

    struct route routes[MOST_FORMALS];
    for (size_t i = 0; i < declaration->count; i++) {
        const struct formal *formal = &declaration->formals[i];
        if (i == declaration->returns_after_this && result.is_address)
            take_word(&allotment, false);
        routes[i] = (struct route){.type = types->describe(types->context, formal->type)};
        place_argument(&allotment, &routes[i], types);
        if (allotment.is_lost)
            routes[i].source.place = routes[i].is_address ? PLACE_UNKNOWN : formal->place;
        if (formal->is_removed)
            routes[i].source.place = PLACE_UNKNOWN;
    }
    char room[5];
    for (size_t i = 0; !wish.bytes && i < declaration->count; i++)
        add_value(signature, routes[i], name_of(declaration, i, room), types);
    for (struct cursor items = cursor_over(wish); items.left;)
        add_item(signature, declaration, routes, take_item(&items, ','), types);
    if (result.type.class != CLASS_VOID)
        add_value(signature, result, (struct span){0}, types);
}

const char *value_rule_parse(struct span rule, struct pattern_list *patterns, struct span *wish)
{
    const char *at = memchr(rule.data, '@', rule.bytes);
    size_t end = at ? (size_t)(at - (const char *)rule.data) : rule.bytes;
    *wish = at ? span_from(rule, end + 1) : (struct span){0};
    if (!pattern_list_add(patterns, span_slice(rule, 0, end)))
        return "out of memory";
    if (!patterns->count)
        return "it must be a pattern, which '@' and a list of parameters or a prototype may follow";
    if (pattern_list_has_kind(patterns, PATTERN_FILE))
        return "only trace-analyze takes file: patterns";
    struct signature signature = {0};
    const char *problem = wish_is_prototype(*wish)
                              ? signature_of_prototype(&signature, *wish, (struct span){0}, false)
                              : NULL;
    buffer_deinit(&signature.parameters);
    return problem;
}
