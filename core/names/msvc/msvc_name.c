#include "core/names/msvc/msvc_name.h"

#include <stdarg.h>

#include "core/base/array.h"
#include "core/names/msvc/msvc_parser.h"

/* Back references let a short symbol expand to a name of any length, so the output has a limit. */
enum { MOST_MADE_BYTES = 4 << 20, MOST_DEPTH = 128 };

struct symbol_text {
    struct piece name, parameters;
    uint32_t scope_bytes; /* how much of the start of `name` is its scopes */
};

static struct symbol_text read_symbol(struct parser *parser);

struct piece msvc_fail(struct parser *parser)
{
    cursor_take(&parser->in, UINT64_MAX);
    return (struct piece){0};
}

bool msvc_descend(struct parser *parser)
{
    if (parser->depth == MOST_DEPTH)
        msvc_fail(parser);
    parser->depth += !parser->in.failed;
    return !parser->in.failed;
}

static struct piece made_since(struct parser *parser, size_t start)
{
    if (parser->made.failed || parser->made.bytes > MOST_MADE_BYTES)
        return msvc_fail(parser);
    return (struct piece){(uint32_t)start, (uint32_t)(parser->made.bytes - start)};
}

struct piece msvc_make(struct parser *parser, const char *format, ...)
{
    struct buffer *made = &parser->made;
    size_t start = made->bytes;
    va_list pieces;
    va_start(pieces, format);
    for (; *format && !parser->in.failed; format++) {
        struct piece piece = *format == '%' ? va_arg(pieces, struct piece) : (struct piece){0};
        if (*format != '%')
            buffer_put(made, format, 1);
        else if (piece.bytes && buffer_reserve(made, piece.bytes))
            buffer_put(made, made->data + piece.at, piece.bytes);
    }
    va_end(pieces);
    return made_since(parser, start);
}

char msvc_next(struct parser *parser)
{
    return (char)cursor_fixed(&parser->in, 1);
}

bool msvc_skip(struct parser *parser, const char *text)
{
    size_t bytes = 0;
    for (; text[bytes]; bytes++)
        if (bytes == parser->in.left || parser->in.at[bytes] != (uint8_t)text[bytes])
            return false;
    cursor_take(&parser->in, bytes);
    return true;
}

struct piece msvc_read_back_reference(struct parser *parser,
                                      const struct back_references *references)
{
    unsigned index = (unsigned)(msvc_next(parser) - '0');
    return index < references->count ? references->items[index] : msvc_fail(parser);
}

/* The digits 0 to 9 stand for the numbers 1 to 10. Other numbers are hexadecimal, written with the
 * letters A to P and ended by @. */
struct piece msvc_read_number(struct parser *parser, uint64_t *value)
{
    char digits[21];
    size_t first = sizeof digits, start = parser->made.bytes;
    bool is_negative = msvc_skip(parser, "?");
    *value = 0;
    if (msvc_is_at_digit(parser))
        *value = (uint64_t)msvc_next(parser) - '0' + 1;
    else
        while (!parser->in.failed && !msvc_skip(parser, "@")) {
            unsigned digit = (unsigned)(msvc_next(parser) - 'A');
            *value = *value << 4 | (digit < 16 ? digit : msvc_fail(parser).bytes);
        }
    for (uint64_t rest = *value; rest || first == sizeof digits; rest /= 10)
        digits[--first] = (char)('0' + rest % 10);
    if (is_negative)
        digits[--first] = '-';
    buffer_put(&parser->made, digits + first, sizeof digits - first);
    return made_since(parser, start);
}

static void skip_numbers(struct parser *parser, int count)
{
    for (uint64_t value; count > 0; count--)
        msvc_read_number(parser, &value);
}

static struct span text_of(const struct parser *parser, struct piece piece)
{
    return span_slice(buffer_span(&parser->made), piece.at, piece.bytes);
}

/* Adds a name to the back references, unless it is there already. Its mangled form begins at
 * `start`. The mangled forms are compared, because two different ones may demangle to the same
 * text. */
static struct piece remember(struct parser *parser, const uint8_t *start, struct piece name)
{
    struct back_references *names = &parser->names;
    struct span code = {start, (size_t)(parser->in.at - start)};
    for (unsigned i = 0; i < names->count; i++)
        if (span_equal(names->codes[i], code))
            return name;
    if (names->count < 10) {
        names->codes[names->count] = code;
        names->items[names->count++] = name;
    }
    return name;
}

static char last_of(const struct parser *parser, struct piece piece)
{
    return (char)span_fixed(text_of(parser, piece), (uint64_t)piece.bytes - 1, 1);
}

static struct piece read_word(struct parser *parser)
{
    size_t bytes = 0, start = parser->made.bytes;
    while (bytes < parser->in.left && parser->in.at[bytes] != '@')
        bytes++;
    buffer_put(&parser->made, cursor_take(&parser->in, bytes).data, bytes);
    return bytes && msvc_skip(parser, "@") ? made_since(parser, start) : msvc_fail(parser);
}

static struct piece read_argument(struct parser *parser)
{
    uint64_t value;
    if (msvc_skip(parser, "$S") || msvc_skip(parser, "$$V") || msvc_skip(parser, "$$$V") ||
        msvc_skip(parser, "$$Z"))
        return (struct piece){0};
    /* After the type of an `auto` argument, its value has no dollar sign. */
    bool is_value = msvc_skip(parser, "$M") && msvc_read_type(parser).bytes;
    if (!is_value && (parser->in.left < 2 || parser->in.at[1] == '$' || !msvc_skip(parser, "$")))
        return msvc_read_type(parser);
    char kind = msvc_next(parser);
    if (kind == '0' || kind == 'F' || kind == 'G') {
        struct piece number = msvc_read_number(parser, &value);
        skip_numbers(parser, kind == '0' ? 0 : kind - 'F' + 1);
        return number;
    }
    if (kind != '1' && kind != 'E' && (kind < 'H' || kind > 'J'))
        return msvc_fail(parser);
    struct piece name = read_symbol(parser).name;
    skip_numbers(parser, kind - 'H' + 1);
    return msvc_make(parser, kind == 'E' ? "%" : "&%", name);
}

/* The last part of a qualified name. The name of a constructor, destructor or conversion depends on
 * a class or type that comes later in the symbol. */
struct own_name {
    char kind; /* '0', '1' or 'B' for those three, and otherwise 0 */
    struct piece text, arguments;
};

static struct own_name read_operator(struct parser *parser)
{
    static const char *const SIGNS[][2] = {
        {"2", " new"},
        {"3", " delete"},
        {"4", "="},
        {"5", ">>"},
        {"6", "<<"},
        {"7", "!"},
        {"8", "=="},
        {"9", "!="},
        {"A", "[]"},
        {"C", "->"},
        {"D", "*"},
        {"E", "++"},
        {"F", "--"},
        {"G", "-"},
        {"H", "+"},
        {"I", "&"},
        {"J", "->*"},
        {"K", "/"},
        {"L", "%"},
        {"M", "<"},
        {"N", "<="},
        {"O", ">"},
        {"P", ">="},
        {"Q", ","},
        {"R", "()"},
        {"S", "~"},
        {"T", "^"},
        {"U", "|"},
        {"V", "&&"},
        {"W", "||"},
        {"X", "*="},
        {"Y", "+="},
        {"Z", "-="},
        {"_0", "/="},
        {"_1", "%="},
        {"_2", ">>="},
        {"_3", "<<="},
        {"_4", "&="},
        {"_5", "|="},
        {"_6", "^="},
        {"_U", " new[]"},
        {"_V", " delete[]"},
        {"__L", " co_await"},
        {"__M", "<=>"},
        {"_D", "`vbase destructor'"},
        {"_E", "`vector deleting destructor'"},
        {"_F", "`default constructor closure'"},
        {"_G", "`scalar deleting destructor'"},
        {"_H", "`vector constructor iterator'"},
        {"_I", "`vector destructor iterator'"},
        {"_L", "`eh vector constructor iterator'"},
        {"_M", "`eh vector destructor iterator'"},
        {"_O", "`copy constructor closure'"},
        {"_J", "`vector vbase constructor iterator'"},
        {"_N", "`eh vector vbase constructor iterator'"},
        {"_X", "`placement delete closure'"},
        {"_Y", "`placement delete[] closure'"},
        {"__C", "`eh vector copy constructor iterator'"},
        {"__G", "`vector copy constructor iterator'"},
    };
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        if (!msvc_skip(parser, SIGNS[i][0]))
            continue;
        size_t start = parser->made.bytes;
        msvc_make(parser, *SIGNS[i][1] == '`' ? "" : "operator");
        buffer_put(&parser->made, SIGNS[i][1], strlen(SIGNS[i][1]));
        return (struct own_name){.text = made_since(parser, start)};
    }
    if (msvc_skip(parser, "__K"))
        return (struct own_name){.text = msvc_make(parser, "operator\"\" %", read_word(parser))};
    char kind = msvc_next(parser);
    if (kind != '0' && kind != '1' && kind != 'B')
        msvc_fail(parser);
    return (struct own_name){.kind = kind};
}

static struct own_name read_own_name(struct parser *parser);

/* A template's arguments have their own tables of back references, which start empty. */
static struct own_name read_template(struct parser *parser)
{
    if (!msvc_descend(parser))
        return (struct own_name){0};
    struct back_references names = parser->names, types = parser->types;
    parser->names.count = parser->types.count = 0;
    struct own_name name = read_own_name(parser);
    struct piece list = {0};
    while (!parser->in.failed && !msvc_skip(parser, "@")) {
        struct piece argument = read_argument(parser);
        if (argument.bytes)
            list = list.bytes ? msvc_make(parser, "%, %", list, argument) : argument;
    }
    const char *opening = last_of(parser, name.text) == '<' ? " <%" : "<%";
    name.arguments = msvc_make(parser, last_of(parser, list) == '>' ? "% >" : "%>",
                               msvc_make(parser, opening, list));
    parser->names = names;
    parser->types = types;
    parser->depth--;
    return name;
}

static struct own_name read_own_name(struct parser *parser)
{
    if (msvc_skip(parser, "?$"))
        return read_template(parser);
    if (msvc_skip(parser, "?"))
        return read_operator(parser);
    const uint8_t *start = parser->in.at;
    return (struct own_name){.text = msvc_is_at_digit(parser)
                                         ? msvc_read_back_reference(parser, &parser->names)
                                         : remember(parser, start, read_word(parser))};
}

/* MSVC counts an anonymous namespace among the back references, like any other name. Only recent
 * versions of Clang do, and Clang is recognized by the upper case of its hash. If the symbol cannot
 * be read on that assumption, the parser tries again with the opposite one. */
static struct piece read_anonymous(struct parser *parser, const uint8_t *start)
{
    struct span hash =
        text_of(parser, msvc_skip(parser, "@") ? (struct piece){0} : read_word(parser));
    bool is_of_clang = false;
    for (size_t i = 0; i < hash.bytes; i++)
        is_of_clang |= span_fixed(hash, i, 1) - 'A' < 6;
    struct piece name = msvc_make(parser, "(anonymous namespace)");
    if (is_of_clang == parser->is_second_try)
        return remember(parser, start, name);
    parser->has_uncounted = true;
    return name;
}

static struct piece read_scope(struct parser *parser)
{
    const uint8_t *start = parser->in.at;
    if (msvc_skip(parser, "?$")) {
        struct own_name name = read_template(parser);
        return remember(parser, start, msvc_make(parser, "%%", name.text, name.arguments));
    }
    if (msvc_skip(parser, "?A"))
        return read_anonymous(parser, start);
    if (!msvc_skip(parser, "?"))
        return read_own_name(parser).text;
    skip_numbers(parser, 1);
    if (!msvc_skip(parser, "?"))
        return msvc_fail(parser);
    struct symbol_text function = read_symbol(parser);
    return parser->with_parameters ? msvc_make(parser, "%%", function.name, function.parameters)
                                   : function.name;
}

/* A symbol lists scopes from the innermost to the outermost. The result ends with `::`, unless it
 * is empty. */
static struct piece read_scopes(struct parser *parser, struct piece *innermost)
{
    struct piece scopes = {0};
    while (!parser->in.failed && !msvc_skip(parser, "@")) {
        struct piece scope = read_scope(parser);
        *innermost = scopes.bytes ? *innermost : scope;
        scopes = msvc_make(parser, "%::%", scope, scopes);
    }
    return scopes;
}

struct piece msvc_read_type_name(struct parser *parser)
{
    struct piece name = read_scope(parser), innermost = {0};
    struct piece scopes = read_scopes(parser, &innermost);
    /* A type cannot be its own scope. If it seems to be, the back references are off by one,
     * because read_anonymous guessed wrong. */
    if (parser->has_uncounted && scopes.bytes && innermost.at == name.at)
        return msvc_fail(parser);
    return msvc_make(parser, "%%", scopes, name);
}

/* The first letter tells a function's access, and whether it is static, virtual or a thunk. A digit
 * marks a variable or a C function instead. */
static struct function_type read_kind_and_type(struct parser *parser)
{
    msvc_skip(parser, "$$J0");
    char kind = msvc_next(parser);
    if (kind == '9')
        return (struct function_type){0};
    if (kind >= '0' && kind <= '4') {
        msvc_read_type(parser);
        msvc_read_qualifiers(parser);
        return (struct function_type){0};
    }
    int group = (kind - 'A') % 8 / 2;
    if (kind == '$') {
        int offsets = msvc_skip(parser, "R") ? 4 : 2;
        msvc_next(parser);
        skip_numbers(parser, offsets);
    } else if (kind < 'A' || kind > 'Z') {
        msvc_fail(parser);
    } else if (group == 3) {
        skip_numbers(parser, 1);
    }
    return msvc_read_function(parser, kind == '$' || (kind < 'Y' && group != 1));
}

static struct piece without_arguments(const struct parser *parser, struct piece name)
{
    struct span text = text_of(parser, name);
    for (uint32_t i = 1; i < name.bytes; i++)
        if (span_fixed(text, i, 1) == '<')
            name.bytes = i;
    return name;
}

/* Reads the symbol of a function that constructs or destroys a global variable. For a static
 * member, that symbol contains the variable's whole symbol. */
static struct symbol_text read_variable_helper(struct parser *parser, const char *format)
{
    struct piece variable, innermost, scopes = {0};
    struct span rest = {parser->in.at, parser->in.left};
    if (span_starts_with(rest, "?") && !span_starts_with(rest, "?$")) {
        struct symbol_text member = read_symbol(parser);
        uint32_t bytes = parser->in.failed ? 0 : member.scope_bytes;
        scopes = (struct piece){member.name.at, bytes};
        variable = (struct piece){member.name.at + bytes, member.name.bytes - bytes};
        if (!msvc_skip(parser, "@@"))
            msvc_fail(parser);
    } else {
        struct own_name own = read_own_name(parser);
        variable = msvc_make(parser, "%%", own.text, own.arguments);
        scopes = read_scopes(parser, &innermost);
    }
    struct piece name = msvc_make(parser, format, scopes, variable);
    return (struct symbol_text){name, read_kind_and_type(parser).parameters, scopes.bytes};
}

static struct symbol_text read_named(struct parser *parser)
{
    struct own_name own = read_own_name(parser);
    struct piece innermost = {0}, scopes = read_scopes(parser, &innermost);
    struct function_type function = read_kind_and_type(parser);
    if (own.kind == 'B')
        own.text = msvc_make(parser, "operator %%", function.result.left, function.result.right);
    else if (own.kind)
        own.text =
            msvc_make(parser, own.kind == '1' ? "~%" : "%", without_arguments(parser, innermost));
    return (struct symbol_text){msvc_make(parser, "%%%", scopes, own.text, own.arguments),
                                function.parameters, scopes.bytes};
}

/* Reads the symbol of the thunk that a pointer to a virtual method points to. The symbol names no
 * method. It has the offset in the class's virtual table, the kind of pointer and a calling
 * convention. */
static struct symbol_text read_vcall_thunk(struct parser *parser)
{
    uint64_t value;
    struct piece innermost = {0}, scopes = read_scopes(parser, &innermost);
    if (!msvc_skip(parser, "$B"))
        msvc_fail(parser);
    struct piece offset = msvc_read_number(parser, &value);
    if (!msvc_skip(parser, "A") || !msvc_next(parser))
        msvc_fail(parser);
    return (struct symbol_text){.name = msvc_make(parser, "%`vcall'{%}", scopes, offset),
                                .scope_bytes = scopes.bytes};
}

static struct symbol_text read_symbol(struct parser *parser)
{
    if (!msvc_skip(parser, "?"))
        msvc_fail(parser);
    if (!msvc_descend(parser))
        return (struct symbol_text){0};
    struct symbol_text text;
    if (msvc_skip(parser, "?__E"))
        text = read_variable_helper(parser, "%`dynamic initializer for '%''");
    else if (msvc_skip(parser, "?__F"))
        text = read_variable_helper(parser, "%`dynamic atexit destructor for '%''");
    else if (msvc_skip(parser, "?_9"))
        text = read_vcall_thunk(parser);
    else
        text = read_named(parser);
    parser->depth--;
    return text;
}

static bool put_symbol(struct parser parser, struct buffer *out)
{
    struct symbol_text text = read_symbol(&parser);
    struct span name = text_of(&parser, text.name), parameters = text_of(&parser, text.parameters);
    bool is_read = !parser.in.failed && !parser.in.left;
    if (is_read)
        buffer_put(out, name.data, name.bytes);
    if (is_read && parser.with_parameters)
        buffer_put(out, parameters.data, parameters.bytes);
    out->failed |= parser.made.failed;
    buffer_deinit(&parser.made);
    return is_read;
}

bool msvc_name_demangle(struct span symbol, bool with_parameters, struct buffer *out)
{
    if (span_fixed(symbol, 0, 1) != '?')
        return false;
    struct parser parser = {.in = cursor_over(symbol), .with_parameters = with_parameters};
    if (put_symbol(parser, out))
        return true;
    parser.is_second_try = true;
    return put_symbol(parser, out);
}

bool msvc_name_is_unreadable(struct span symbol)
{
    struct buffer name = {0};
    bool is_unreadable =
        span_fixed(symbol, 0, 1) == '?' && !msvc_name_demangle(symbol, false, &name);
    buffer_deinit(&name);
    return is_unreadable;
}
