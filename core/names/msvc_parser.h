/* What the two halves of the reader of MSVC's names share: msvc_name.c reads names and symbols, and
 * msvc_type.c types. */
#ifndef CORE_NAMES_MSVC_PARSER_H
#define CORE_NAMES_MSVC_PARSER_H

#include "core/base/cursor.h"

/* A stretch of the parser's `made`. */
struct piece {
    uint32_t at, bytes;
};

/* A digit stands for one of the first ten names, or of the first ten types of parameters. */
struct recall {
    struct piece items[10];
    struct span codes[10]; /* of the names, as in the symbol */
    unsigned count;
};

struct parser {
    struct cursor in;
    struct buffer made;
    struct recall names, types;
    unsigned depth;
    bool is_second_try, has_uncounted; /* see read_anonymous */
    bool with_parameters;              /* also of a function that is the scope of a name */
};

/* A declarator stands between the two halves, as in `int (*` and `)[3]`. */
struct type {
    struct piece left, right;
};

struct function_type {
    struct type result;
    struct piece parameters; /* in parentheses, with the qualifiers of `this` */
};

struct piece msvc_fail(struct parser *parser);

/* Each % takes a piece. */
struct piece msvc_make(struct parser *parser, const char *format, ...);

char msvc_next(struct parser *parser);
bool msvc_skip(struct parser *parser, const char *text);
struct piece msvc_recalled(struct parser *parser, const struct recall *recall);
struct piece msvc_read_number(struct parser *parser, uint64_t *value);
struct piece msvc_read_type_name(struct parser *parser);

/* False at the limit of nesting. Otherwise the caller lowers `depth` again. */
bool msvc_descend(struct parser *parser);

struct piece msvc_read_type(struct parser *parser);
struct piece msvc_read_qualifiers(struct parser *parser);
struct function_type msvc_read_function(struct parser *parser, bool has_this);

static inline bool msvc_is_at_digit(const struct parser *parser)
{
    return parser->in.left && *parser->in.at >= '0' && *parser->in.at <= '9';
}

#endif
