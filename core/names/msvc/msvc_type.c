/* Demangles the types in MSVC's decorated names. msvc_name.c has the other half of the parser. */
#include "core/base/array.h"
#include "core/names/msvc/msvc_parser.h"

static struct type read_type(struct parser *parser);

static struct piece whole(struct parser *parser, struct type type)
{
    return type.right.bytes ? msvc_make(parser, "%%", type.left, type.right) : type.left;
}

struct piece msvc_read_type(struct parser *parser)
{
    return whole(parser, read_type(parser));
}

static struct piece cv_of(struct parser *parser, int index)
{
    static const char *const WORDS[] = {"", " const", " volatile", " const volatile"};
    return index >= 0 && index < 4 ? msvc_make(parser, WORDS[index]) : msvc_fail(parser);
}

static void skip_pointer_marks(struct parser *parser)
{
    msvc_skip(parser, "E");
    msvc_skip(parser, "I");
    msvc_skip(parser, "F");
}

struct piece msvc_read_qualifiers(struct parser *parser)
{
    skip_pointer_marks(parser);
    const char *format = msvc_skip(parser, "G") ? "% &" : msvc_skip(parser, "H") ? "% &&" : "%";
    return msvc_make(parser, format, cv_of(parser, msvc_next(parser) - 'A'));
}

static struct piece read_parameters(struct parser *parser)
{
    struct piece list = {0};
    if (msvc_skip(parser, "X"))
        return list;
    while (!parser->in.failed && !msvc_skip(parser, "@")) {
        if (msvc_skip(parser, "Z"))
            return msvc_make(parser, list.bytes ? "%, ..." : "%...", list);
        size_t before = parser->in.left;
        struct piece type = msvc_is_at_digit(parser)
                                ? msvc_read_back_reference(parser, &parser->types)
                                : msvc_read_type(parser);
        if (before - parser->in.left > 1 && parser->types.count < 10)
            parser->types.items[parser->types.count++] = type;
        list = list.bytes ? msvc_make(parser, "%, %", list, type) : type;
    }
    return list;
}

static struct type qualified(struct parser *parser, struct type type, struct piece qualifiers)
{
    if (qualifiers.bytes)
        type.left = msvc_make(parser, "%%", type.left, qualifiers);
    return type;
}

static struct type read_qualified_type(struct parser *parser)
{
    struct piece qualifiers = msvc_read_qualifiers(parser);
    return qualified(parser, read_type(parser), qualifiers);
}

struct function_type msvc_read_function(struct parser *parser, bool has_this)
{
    struct function_type function = {0};
    struct piece qualifiers = has_this ? msvc_read_qualifiers(parser) : (struct piece){0};
    msvc_next(parser); /* the calling convention */
    if (!msvc_skip(parser, "@"))
        function.result = msvc_skip(parser, "?") ? read_qualified_type(parser) : read_type(parser);
    function.parameters = msvc_make(parser, "(%)%", read_parameters(parser), qualifiers);
    if (!msvc_skip(parser, "Z") && !msvc_skip(parser, "_E"))
        msvc_fail(parser);
    return function;
}

static struct type read_function_type(struct parser *parser, bool has_this)
{
    struct function_type function = msvc_read_function(parser, has_this);
    return (struct type){msvc_make(parser, "% ", function.result.left),
                         msvc_make(parser, "%%", function.parameters, function.result.right)};
}

static struct type read_array(struct parser *parser)
{
    uint64_t rank, size;
    struct piece sizes = {0};
    for (msvc_read_number(parser, &rank); rank && !parser->in.failed; rank--) {
        struct piece number = msvc_read_number(parser, &size);
        sizes = msvc_make(parser, "%[%]", sizes, size ? number : (struct piece){0});
    }
    struct type element = read_type(parser);
    return (struct type){msvc_make(parser, "% ", element.left),
                         msvc_make(parser, "%%", sizes, element.right)};
}

static struct type read_pointer(struct parser *parser, const char *sign, int own_qualifiers)
{
    struct type target;
    struct piece owner = {0};
    if (msvc_skip(parser, "6")) {
        target = read_function_type(parser, false);
    } else if (msvc_skip(parser, "8")) {
        owner = msvc_make(parser, "%::", msvc_read_type_name(parser));
        target = read_function_type(parser, true);
    } else {
        skip_pointer_marks(parser);
        char letter = msvc_next(parser);
        if (letter >= 'Q')
            owner = msvc_make(parser, " %::", msvc_read_type_name(parser));
        struct piece qualifiers = cv_of(parser, letter - (letter >= 'Q' ? 'Q' : 'A'));
        /* If the target is itself a pointer, its code repeats the qualifiers, which must not show
         * twice. */
        bool is_pointer = parser->in.left && *parser->in.at >= 'P' && *parser->in.at <= 'S';
        target = qualified(parser, read_type(parser), is_pointer ? (struct piece){0} : qualifiers);
    }
    struct piece mark =
        msvc_make(parser, "%%%", owner, msvc_make(parser, sign), cv_of(parser, own_qualifiers));
    if (!target.right.bytes || parser->made.data[target.right.at] == ')')
        return (struct type){msvc_make(parser, "%%", target.left, mark), target.right};
    return (struct type){msvc_make(parser, "%(%", target.left, mark),
                         msvc_make(parser, ")%", target.right)};
}

static struct piece read_plain_type(struct parser *parser)
{
    static const char *const NAMES[][2] = {
        {"X", "void"},
        {"D", "char"},
        {"C", "signed char"},
        {"E", "unsigned char"},
        {"F", "short"},
        {"G", "unsigned short"},
        {"H", "int"},
        {"I", "unsigned int"},
        {"J", "long"},
        {"K", "unsigned long"},
        {"M", "float"},
        {"N", "double"},
        {"O", "long double"},
        {"_N", "bool"},
        {"_J", "long long"},
        {"_K", "unsigned long long"},
        {"_L", "__int128"},
        {"_M", "unsigned __int128"},
        {"_W", "wchar_t"},
        {"_Q", "char8_t"},
        {"_S", "char16_t"},
        {"_U", "char32_t"},
        {"_P", "auto"},
        {"_T", "decltype(auto)"},
        {"$$T", "std::nullptr_t"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (msvc_skip(parser, NAMES[i][0]))
            return msvc_make(parser, NAMES[i][1]);
    bool has_name = msvc_skip(parser, "V") || msvc_skip(parser, "U") || msvc_skip(parser, "T") ||
                    msvc_skip(parser, "W4") || msvc_skip(parser, "?") || msvc_skip(parser, "$$Y");
    return has_name ? msvc_read_type_name(parser) : msvc_fail(parser);
}

static struct type read_any_type(struct parser *parser)
{
    static const struct {
        const char *code, *sign;
        int qualifiers;
    } POINTERS[] = {{"P", "*", 0}, {"A", "&", 0}, {"Q", "*", 1}, {"$$Q", "&&", 0},
                    {"R", "*", 2}, {"S", "*", 3}, {"B", "&", 2}, {"$$R", "&&", 2}};
    for (size_t i = 0; i < COUNT_OF(POINTERS); i++)
        if (msvc_skip(parser, POINTERS[i].code))
            return read_pointer(parser, POINTERS[i].sign, POINTERS[i].qualifiers);
    if (msvc_skip(parser, "$$A6"))
        return read_function_type(parser, false);
    if (msvc_skip(parser, "$$A8@@"))
        return read_function_type(parser, true);
    if (msvc_skip(parser, "$$C"))
        return read_qualified_type(parser);
    if (msvc_skip(parser, "Y") || msvc_skip(parser, "$$BY"))
        return read_array(parser);
    return (struct type){read_plain_type(parser), {0}};
}

static struct type read_type(struct parser *parser)
{
    if (!msvc_descend(parser))
        return (struct type){0};
    struct type type = read_any_type(parser);
    parser->depth--;
    return type;
}
