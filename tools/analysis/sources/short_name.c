#include "tools/analysis/sources/short_name.h"

#include <ctype.h>
#include <string.h>

#include "core/base/array.h"

enum {
    ROOMY_NAME_BYTES = 40, /* a longer name loses its outer scopes */
    MAX_NESTING = 64,      /* deeper brackets are copied, to bound the recursion */
};

static const char ANONYMOUS[] = "(anonymous namespace)";

struct shortener {
    const char *text;
    const size_t *points;
    size_t point_count;
    struct buffer *out;
};

/* The bytes from `start` up to `end`. */
struct range {
    size_t start, end;
};

static bool holds_point(const struct shortener *s, size_t first, size_t last)
{
    for (size_t i = 0; i < s->point_count; i++)
        if (s->points[i] >= first && s->points[i] <= last)
            return true;
    return false;
}

static bool starts_with(const struct shortener *s, struct range range, const char *prefix)
{
    size_t bytes = strlen(prefix);
    return range.end - range.start >= bytes && memcmp(s->text + range.start, prefix, bytes) == 0;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

/* MSVC's <lambda_1> and <unnamed-tag> are names, although they look like template arguments. */
static bool is_unnamed_type(const struct shortener *s, struct range range)
{
    return s->text[range.start] == '<' &&
           (!range.start || !is_word_byte(s->text[range.start - 1])) &&
           (starts_with(s, range, "<lambda_") || starts_with(s, range, "<unnamed-"));
}

/* Returns the end of the first word, or else of the first byte. The brackets in an operator's name
 * are part of its word, so that they are never taken for a list. */
static size_t token_end(const struct shortener *s, struct range range)
{
    static const char *const OPERATORS[] = {"()", "<=>", "<<=", ">>=", "->*", "<<", ">>",
                                            "<=", ">=",  "->",  "<",   ">",   ","};
    if (s->text[range.start] == '(' && starts_with(s, range, ANONYMOUS))
        return range.start + strlen(ANONYMOUS);
    const char *close = is_unnamed_type(s, range)
                            ? memchr(s->text + range.start, '>', range.end - range.start)
                            : NULL;
    if (close)
        return (size_t)(close + 1 - s->text);
    size_t at = range.start;
    while (at < range.end && is_word_byte(s->text[at]))
        at++;
    if (at - range.start == strlen("operator") && starts_with(s, range, "operator"))
        for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
            if (starts_with(s, (struct range){at, range.end}, OPERATORS[i]))
                return at + strlen(OPERATORS[i]);
    return at > range.start ? at : at + 1;
}

static bool opens_list(const struct shortener *s, struct range token)
{
    return token.end - token.start == 1 &&
           (s->text[token.start] == '<' || s->text[token.start] == '(');
}

/* Returns the end of the first token, or of the whole list if that token opens one. Inside
 * parentheses '<' and '>' may be comparisons, so they do not count as brackets there. */
static size_t item_end(const struct shortener *s, struct range range)
{
    size_t at = token_end(s, range);
    if (!opens_list(s, (struct range){range.start, at}))
        return at;
    size_t angles = s->text[range.start] == '<', rounds = !angles;
    while (at < range.end && (angles || rounds)) {
        size_t end = token_end(s, (struct range){at, range.end});
        char byte = s->text[at];
        if (byte == '(' && end == at + 1)
            rounds++;
        else if (byte == ')' && rounds)
            rounds--;
        else if (byte == '<' && !rounds && end == at + 1)
            angles++;
        else if (byte == '>' && !rounds)
            angles--;
        at = end;
    }
    return at;
}

/* Returns the position of the first `separator` outside brackets, or else the end of the range. */
static size_t find_outside(const struct shortener *s, struct range range, const char *separator)
{
    while (range.start < range.end && !starts_with(s, range, separator))
        range.start = item_end(s, range);
    return range.start;
}

static void put_range(const struct shortener *s, struct range range)
{
    buffer_put(s->out, s->text + range.start, range.end - range.start);
}

static void put_type(const struct shortener *s, struct range range, unsigned nesting);

/* A list of parameters is shown whole, because people know overloads by their parameters. Of
 * template arguments, only those that hold a point are shown. */
static void put_list(const struct shortener *s, struct range list, unsigned nesting)
{
    if (nesting > MAX_NESTING || list.end - list.start <= 2) {
        put_range(s, list);
        return;
    }
    size_t close = list.end - 1;
    bool whole = s->text[list.start] == '(', elided = false;
    put_range(s, (struct range){list.start, list.start + 1});
    for (size_t at = list.start + 1; at < close;) {
        size_t end = find_outside(s, (struct range){at, close}, ",");
        bool first = at == list.start + 1;
        bool shown = whole || holds_point(s, first ? list.start : at, end);
        if (!first && (shown || !elided))
            buffer_put(s->out, ", ", 2);
        if (shown)
            put_type(s, (struct range){at, end}, nesting + 1);
        else if (!elided)
            buffer_put(s->out, "..", 2);
        elided = !shown;
        at = end + 1;
    }
    put_range(s, (struct range){close, list.end});
}

/* Copies the range, but leaves out each list that holds no point, and the spaces around it. */
static void put_collapsed(const struct shortener *s, struct range range, unsigned nesting)
{
    for (size_t at = range.start; at < range.end;) {
        struct range item = {at, item_end(s, (struct range){at, range.end})};
        at = item.end;
        if (opens_list(s, (struct range){item.start, token_end(s, item)})) {
            if (holds_point(s, item.start, item.end - 1) || starts_with(s, item, "(nullptr)"))
                put_list(s, item, nesting);
        } else if (s->text[item.start] != ' ' ||
                   (item.start > range.start && at < range.end && s->text[at] != '(' &&
                    (s->text[at] != '<' || holds_point(s, at, range.end)))) {
            put_range(s, item);
        }
    }
}

/* Returns the start of the next scope, or the end of the range after the last scope. */
static size_t next_scope(const struct shortener *s, struct range range)
{
    size_t at = find_outside(s, range, "::");
    return at < range.end ? at + 2 : at;
}

/* A type is shown without its scopes, unless they hold a point. */
static void put_type(const struct shortener *s, struct range range, unsigned nesting)
{
    for (size_t next;
         (next = next_scope(s, range)) < range.end && !holds_point(s, range.start, next - 1);)
        range.start = next;
    put_collapsed(s, range, nesting);
}

/* Tells whether a scope is one of the namespaces that programmers never write. */
static bool is_implicit_scope(const struct shortener *s, struct range scope)
{
    return starts_with(s, scope, ANONYMOUS) || starts_with(s, scope, "__cxx11::") ||
           starts_with(s, scope, "__1::");
}

static void put_scopes(const struct shortener *s, struct range name)
{
    for (size_t at = name.start; at < name.end;) {
        struct range scope = {at, next_scope(s, (struct range){at, name.end})};
        if (!is_implicit_scope(s, scope) || holds_point(s, scope.start, scope.end - 1))
            put_collapsed(s, scope, 0);
        at = scope.end;
    }
}

static size_t collapsed_bytes(const struct shortener *s, struct range name)
{
    size_t start = s->out->bytes;
    put_scopes(&(struct shortener){.text = s->text, .out = s->out}, name);
    size_t bytes = s->out->bytes - start;
    s->out->bytes = start;
    return bytes;
}

/* The last two scopes always stay, and a lambda keeps the function that it is in. */
static struct range without_outer_scopes(const struct shortener *s, struct range name)
{
    if (collapsed_bytes(s, name) <= ROOMY_NAME_BYTES)
        return name;
    for (;;) {
        struct range rest = {next_scope(s, name), name.end};
        if (next_scope(s, rest) == name.end || starts_with(s, rest, "{") ||
            is_unnamed_type(s, rest) || holds_point(s, name.start, rest.start - 1))
            return name;
        name = rest;
    }
}

void drop_type_scopes(const char *text, struct buffer *out)
{
    struct shortener s = {.text = text, .out = out};
    for (struct range rest = {0, strlen(text)}; rest.start < rest.end;) {
        size_t end = item_end(&s, rest);
        bool is_list = opens_list(&s, (struct range){rest.start, token_end(&s, rest)});
        while (rest.start < end) {
            struct range token = {rest.start, token_end(&s, rest)};
            bool is_word = is_word_byte(text[token.start]) || starts_with(&s, token, ANONYMOUS);
            rest.start = token.end;
            if (is_list && is_word && starts_with(&s, rest, "::"))
                rest.start += 2;
            else
                put_range(&s, token);
        }
    }
}

void short_name(struct span text, size_t name_bytes, const size_t *points, size_t point_count,
                struct buffer *out)
{
    struct shortener s = {text.data, points, point_count, out};
    put_scopes(&s, without_outer_scopes(&s, (struct range){0, name_bytes}));

    struct range tail = {name_bytes, text.bytes};
    if (tail.start == tail.end || !holds_point(&s, tail.start, tail.end))
        return;
    if (s.text[tail.start] == '(') {
        struct range parameters = {tail.start, item_end(&s, tail)};
        put_list(&s, parameters, 0);
        tail.start = parameters.end;
    }
    if (holds_point(&s, tail.start, tail.end))
        put_range(&s, tail);
}

const char *signature_tail(const char *name, const char *signature)
{
    size_t name_bytes = strlen(name);
    const char *close = strrchr(signature, ')');
    if (!close)
        return strncmp(signature, name, name_bytes) == 0 ? signature + name_bytes : "";
    size_t depth = 0;
    for (size_t at = (size_t)(close - signature) + 1; at-- > 0;) {
        depth += signature[at] == ')';
        if (signature[at] == '(' && --depth == 0)
            return signature + at;
    }
    return "";
}
