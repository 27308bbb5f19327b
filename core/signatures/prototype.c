/* Makes a signature from a prototype in C, which the user has spelled out or the table has. */
#include "core/base/array.h"
#include "core/signatures/types.h"

/* The id of a type has its class and its size, and above those a digit for each `*` or `&`. */
enum { BYTES_SHIFT = 4, CHAR_BIT_IN_ID = 1 << 12, MARKS_SHIFT = 13, POINTER = 1, REFERENCE = 2 };

enum { AS_LONG = 0 }; /* the size of a long */

static const struct {
    const char *word;
    uint8_t class, bytes;
} WORDS[] = {
    {"void", CLASS_VOID, 1},           {"bool", CLASS_BOOLEAN, 1},
    {"char", CLASS_SIGNED, 1},         {"short", CLASS_SIGNED, 2},
    {"int", CLASS_SIGNED, 4},          {"long", CLASS_SIGNED, AS_LONG},
    {"float", CLASS_FLOAT, 4},         {"double", CLASS_FLOAT, 8},
    {"size_t", CLASS_UNSIGNED, 8},     {"ssize_t", CLASS_SIGNED, 8},
    {"int8_t", CLASS_SIGNED, 1},       {"uint8_t", CLASS_UNSIGNED, 1},
    {"int16_t", CLASS_SIGNED, 2},      {"uint16_t", CLASS_UNSIGNED, 2},
    {"int32_t", CLASS_SIGNED, 4},      {"uint32_t", CLASS_UNSIGNED, 4},
    {"int64_t", CLASS_SIGNED, 8},      {"uint64_t", CLASS_UNSIGNED, 8},
    {"std::string", CLASS_RECORD, 32},
};

static struct type describe(void *is_windows, uint64_t id)
{
    uint64_t marks = id >> MARKS_SHIFT, base = id % (1 << MARKS_SHIFT);
    if (marks)
        return (struct type){marks % 4 == POINTER ? CLASS_POINTER : CLASS_REFERENCE, id, 8,
                             .target = marks / 4 << MARKS_SHIFT | base};
    struct type type = {(enum type_class)(id % (1 << BYTES_SHIFT)), id,
                        (uint8_t)(id >> BYTES_SHIFT), .is_char = id & CHAR_BIT_IN_ID};
    if (type.class == CLASS_RECORD)
        type.string = *(const bool *)is_windows ? READ_MSVC_STRING : READ_GNU_STRING;
    return type;
}

static struct span take_word(struct cursor *text)
{
    size_t bytes = 0;
    while (bytes < text->left && text->at[bytes] != ' ' && text->at[bytes] != '*' &&
           text->at[bytes] != '&')
        bytes++;
    return cursor_take(text, bytes ? bytes : 1);
}

static bool is(struct span word, const char *text)
{
    return span_equal(word, span_of_text(text));
}

/* Reads a type and the name after it. A type that is not known is of use only behind a pointer. */
static bool read_formal(struct span text, bool is_windows, struct formal *formal)
{
    uint64_t class = CLASS_UNKNOWN, bytes = 4, marks = 0;
    bool has_type = false, is_unsigned = false, is_char = false, was_long = false;
    for (struct cursor rest = cursor_over(text); rest.left;) {
        struct span word = take_word(&rest);
        size_t row = 0;
        while (row < COUNT_OF(WORDS) && !is(word, WORDS[row].word))
            row++;
        if (is(word, " ") || is(word, "const") || is(word, "struct") ||
            (is(word, "int") && has_type))
            continue;
        if (formal->name.bytes || marks >> 8 || (was_long && is(word, "double")))
            return false;
        if (is(word, "*") || is(word, "&")) {
            marks = marks * 4 + (is(word, "*") ? POINTER : REFERENCE);
        } else if (is(word, "unsigned") || is(word, "signed")) {
            is_unsigned = is(word, "unsigned");
            class = CLASS_SIGNED;
        } else if (row < COUNT_OF(WORDS)) {
            class = WORDS[row].class;
            bytes = WORDS[row].bytes ? WORDS[row].bytes : is_windows && !was_long ? 4 : 8;
            was_long = WORDS[row].bytes == AS_LONG;
            is_char = is(word, "char") && !has_type;
        } else if (has_type) {
            formal->name = word;
        }
        has_type = true;
    }
    class = is_unsigned ? CLASS_UNSIGNED : class;
    formal->type =
        marks << MARKS_SHIFT | (is_char ? CHAR_BIT_IN_ID : 0) | bytes << BYTES_SHIFT | class;
    return class != CLASS_UNKNOWN || marks;
}

bool wish_is_prototype(struct span wish)
{
    return wish.bytes && memchr(wish.data, '(', wish.bytes);
}

const char *signature_of_prototype(struct signature *signature, struct span prototype,
                                   struct span wish, bool is_windows)
{
    static const char BAD_TYPE[] = "a type is not one of C's numbers, a pointer or std::string";
    struct declaration declaration = {.is_windows = is_windows};
    struct cursor text = cursor_over(prototype);
    struct span result_text = take_item(&text, '(');
    struct formal result = {.type = CLASS_VOID};
    if (result_text.bytes && !read_formal(result_text, is_windows, &result))
        return BAD_TYPE;
    declaration.result = result.type;
    if (!span_ends_with(prototype, ")"))
        return "the prototype does not end with ')'";
    for (struct cursor list = cursor_over(take_item(&text, ')')); list.left;) {
        struct span item = take_item(&list, ',');
        if (is(item, "void") || is(item, "..."))
            continue;
        if (declaration.count == MOST_PARAMETERS)
            return "there are more than 16 parameters";
        if (!read_formal(item, is_windows, &declaration.formals[declaration.count++]))
            return BAD_TYPE;
    }
    signature_make(signature, &declaration,
                   &(struct type_reader){.describe = describe, .context = &is_windows}, wish);
    return NULL;
}
