/* What the parts of the rewriter share. Their functions follow the productions of the Itanium C++
 * ABI, section 5.1, and each copies to the output what it reads. For this folder only. */
#ifndef CORE_NAMES_ITANIUM_ITANIUM_REWRITER_H
#define CORE_NAMES_ITANIUM_ITANIUM_REWRITER_H

#include "core/base/cursor.h"

enum { MOST_DEPTH = 256, MOST_OUT_BYTES = 256 << 10, MOST_SAVED_BYTES = 8 << 20 };

/* A part of the symbol that a later substitution may refer to. Its text is in `saved`. Where the
 * substitution starts a longer name, only the prefix is used: a nested name without its N and E, or
 * a local name without its function. */
struct candidate {
    uint32_t at, bytes, prefix_at, prefix_bytes;
    bool is_prefix; /* as a type it needs N and E around it */
};

struct rewriter {
    struct cursor in;
    struct buffer *out;
    struct buffer saved, candidates;
    size_t prefix_start, prefix_end; /* where the prefix of the latest name is in `out` */
    unsigned depth;
};

void itanium_add_candidate(struct rewriter *r, size_t start, size_t prefix_start, size_t prefix_end,
                           bool is_prefix);
void itanium_remember(struct rewriter *r, size_t start, bool is_prefix);
struct candidate itanium_take_substitution(struct rewriter *r);
void itanium_put_saved(struct rewriter *r, uint32_t at, uint32_t bytes);
void itanium_put_prefix(struct rewriter *r, struct candidate candidate);

void itanium_read_source_name(struct rewriter *r);
void itanium_read_operator(struct rewriter *r);
void itanium_read_name(struct rewriter *r);

void itanium_read_template_parameter(struct rewriter *r);
bool itanium_is_at_declaration(const struct rewriter *r);
void itanium_read_declaration(struct rewriter *r);
bool itanium_read_arguments(struct rewriter *r);
void itanium_read_literal(struct rewriter *r);
void itanium_read_argument(struct rewriter *r);

void itanium_read_type(struct rewriter *r);

void itanium_read_expression(struct rewriter *r);

void itanium_read_encoding(struct rewriter *r);

static inline void fail(struct rewriter *r)
{
    cursor_take(&r->in, UINT64_MAX);
}

static inline bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static inline char peek(const struct rewriter *r, size_t ahead)
{
    return (char)(ahead < r->in.left ? r->in.at[ahead] : 0);
}

static inline bool is_at(const struct rewriter *r, const char *text)
{
    return span_starts_with((struct span){r->in.at, r->in.left}, text);
}

static inline bool is_at_digit(const struct rewriter *r)
{
    return is_one_of(peek(r, 0), "0123456789");
}

static inline void put(struct rewriter *r, const char *text)
{
    buffer_put(r->out, text, strlen(text));
}

static inline void copy(struct rewriter *r, uint64_t bytes)
{
    struct span text = cursor_take(&r->in, bytes);
    buffer_put(r->out, text.data, text.bytes);
}

static inline bool skip(struct rewriter *r, const char *text)
{
    return is_at(r, text) && cursor_take(&r->in, strlen(text)).bytes;
}

static inline bool take(struct rewriter *r, const char *text)
{
    bool is_there = skip(r, text);
    if (is_there)
        put(r, text);
    return is_there;
}

static inline void expect(struct rewriter *r, const char *text)
{
    if (!take(r, text))
        fail(r);
}

static inline bool goes_on(struct rewriter *r, const char *end)
{
    return !r->in.failed && !take(r, end);
}

static inline void copy_any_of(struct rewriter *r, const char *set)
{
    while (is_one_of(peek(r, 0), set))
        copy(r, 1);
}

static inline uint64_t read_number(struct rewriter *r)
{
    uint64_t number = 0;
    for (; is_at_digit(r); copy(r, 1))
        number = number * 10 + (uint64_t)(peek(r, 0) - '0');
    return number;
}

static inline void read_index(struct rewriter *r)
{
    read_number(r);
    expect(r, "_");
}

/* Every recursion of the grammar passes through here, so this is where depth and size are
 * limited. */
static inline void descend(struct rewriter *r, void (*read)(struct rewriter *))
{
    if (r->depth == MOST_DEPTH || r->out->bytes > MOST_OUT_BYTES || r->out->failed)
        fail(r);
    if (r->in.failed)
        return;
    r->depth++;
    read(r);
    r->depth--;
}

static inline void leave_out(struct rewriter *r, void (*read)(struct rewriter *))
{
    size_t start = r->out->bytes;
    descend(r, read);
    r->out->bytes = start;
}

static inline void leave_out_constraint(struct rewriter *r)
{
    if (skip(r, "Q"))
        leave_out(r, itanium_read_expression);
}

static inline bool is_at_substitution(const struct rewriter *r)
{
    return peek(r, 0) == 'S' && !is_one_of(peek(r, 1), "tabsiod");
}

static inline void read_list(struct rewriter *r, void (*read)(struct rewriter *), const char *end)
{
    for (leave_out_constraint(r); goes_on(r, end); leave_out_constraint(r))
        descend(r, read);
}

#endif
