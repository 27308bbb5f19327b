/* The parser that demangles MSVC's decorated names. Only its two halves include this header:
 * msvc_name.c reads names and whole symbols, and msvc_type.c reads types. */
#ifndef CORE_NAMES_MSVC_MSVC_PARSER_H
#define CORE_NAMES_MSVC_MSVC_PARSER_H

#include "core/base/cursor.h"

/* A piece of demangled text, as a range in the parser's `made` buffer. */
struct piece {
    uint32_t at, bytes;
};

/* A table of back references. In a symbol, a digit refers to one of the first ten names, or to one
 * of the first ten types of parameters. */
struct back_references {
    struct piece items[10];
    struct span codes[10]; /* the mangled form of each name */
    unsigned count;
};

struct parser {
    struct cursor in;
    struct buffer made;
    struct back_references names, types;
    unsigned depth;
    bool is_second_try, has_uncounted; /* see read_anonymous */
    /* also applies to a function that is the scope of a local name */
    bool with_parameters;
};

/* The text of a type has two halves, such as `int (*` and `)[3]`. A declarator goes between
 * them. */
struct type {
    struct piece left, right;
};

struct function_type {
    struct type result;
    struct piece parameters; /* in parentheses, with the qualifiers of `this` */
};

/* Marks the symbol as unreadable, and returns an empty piece. */
struct piece msvc_fail(struct parser *parser);

/* Makes a new piece from a format in which each % stands for the next argument, a struct piece. */
struct piece msvc_make(struct parser *parser, const char *format, ...);

char msvc_next(struct parser *parser);
bool msvc_skip(struct parser *parser, const char *text);
/* Reads a digit, and returns the piece that it refers to. */
struct piece msvc_read_back_reference(struct parser *parser,
                                      const struct back_references *references);
struct piece msvc_read_number(struct parser *parser, uint64_t *value);
struct piece msvc_read_type_name(struct parser *parser);

/* Enters one more level of nesting. Returns false at the limit. After a true result the caller must
 * lower `depth` again. */
bool msvc_descend(struct parser *parser);

struct piece msvc_read_type(struct parser *parser);
struct piece msvc_read_qualifiers(struct parser *parser);
struct function_type msvc_read_function(struct parser *parser, bool has_this);

static inline bool msvc_is_at_digit(const struct parser *parser)
{
    return parser->in.left && *parser->in.at >= '0' && *parser->in.at <= '9';
}

#endif
