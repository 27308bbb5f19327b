/* Reads the names in a symbol: plain, nested and local ones, and operators. */
#include "core/names/itanium/itanium_rewriter.h"

void itanium_read_source_name(struct rewriter *r)
{
    uint64_t bytes = read_number(r);
    copy(r, bytes ? bytes : UINT64_MAX);
}

void itanium_read_operator(struct rewriter *r)
{
    if (take(r, "cv"))
        descend(r, itanium_read_type);
    else if (take(r, "li"))
        itanium_read_source_name(r);
    else
        copy(r, peek(r, 0) >= 'a' ? 2 : UINT64_MAX);
}

static void read_unqualified_name(struct rewriter *r)
{
    while (take(r, "W")) {
        size_t start = r->out->bytes - 1;
        take(r, "P");
        itanium_read_source_name(r);
        itanium_remember(r, start, true);
    }
    skip(r, "F"); /* a friend with a constraint */
    take(r, "L");
    bool has_no_result = is_one_of(peek(r, 0), "CD") || is_at(r, "cv");
    if (is_at_digit(r)) {
        itanium_read_source_name(r);
    } else if (take(r, "Ut")) {
        read_index(r);
    } else if (take(r, "Ul")) {
        while (itanium_is_at_declaration(r))
            descend(r, itanium_read_declaration);
        read_list(r, itanium_read_type, "E");
        read_index(r);
    } else if (take(r, "DC")) {
        read_list(r, itanium_read_source_name, "E");
    } else if (take(r, "CI")) {
        copy(r, 1);
        descend(r, itanium_read_type);
    } else if (is_one_of(peek(r, 0), "CD")) {
        copy(r, 2);
    } else {
        itanium_read_operator(r);
    }
    /* The ABI tags of a function without a return type are dropped. After a tag, libiberty would
     * expect a return type even of a constructor. */
    size_t end = r->out->bytes;
    while (take(r, "B"))
        itanium_read_source_name(r);
    if (has_no_result)
        r->out->bytes = end;
}

static bool is_at_decltype(const struct rewriter *r)
{
    return is_at(r, "DT") || is_at(r, "Dt");
}

static void read_nested_name(struct rewriter *r)
{
    skip(r, "H"); /* an explicit object parameter */
    copy_any_of(r, "rVKRO");
    size_t start = r->out->bytes;
    while (!r->in.failed && !is_at(r, "E")) {
        if (is_at_substitution(r)) {
            itanium_put_prefix(r, itanium_take_substitution(r));
        } else if (is_at(r, "S") || is_at(r, "M")) {
            copy(r, is_at(r, "S") ? 2 : 1);
        } else if (is_at_decltype(r)) {
            descend(r, itanium_read_type);
        } else {
            bool is_parameter = is_at(r, "T");
            if (is_parameter)
                itanium_read_template_parameter(r);
            else if (!itanium_read_arguments(r))
                read_unqualified_name(r);
            if (!is_at(r, "E"))
                itanium_remember(r, start, !is_parameter);
        }
        if (r->out->bytes > MOST_OUT_BYTES)
            fail(r);
    }
    r->prefix_start = start;
    r->prefix_end = r->out->bytes;
    expect(r, "E");
}

static void read_local_name(struct rewriter *r)
{
    descend(r, itanium_read_encoding);
    expect(r, "E");
    if (take(r, "d"))
        read_index(r);
    r->prefix_start = r->prefix_end = r->out->bytes;
    if (!take(r, "s"))
        descend(r, itanium_read_name);
    if (take(r, "__"))
        read_index(r);
    else if (is_at(r, "_") && is_one_of(peek(r, 1), "0123456789"))
        copy(r, 2);
}

void itanium_read_name(struct rewriter *r)
{
    size_t start = r->out->bytes;
    if (take(r, "N")) {
        read_nested_name(r);
    } else if (take(r, "Z")) {
        read_local_name(r);
    } else if (is_at_substitution(r)) {
        put(r, "N");
        itanium_put_prefix(r, itanium_take_substitution(r));
        itanium_read_arguments(r);
        r->prefix_start = start + 1;
        r->prefix_end = r->out->bytes;
        put(r, "E");
    } else {
        if (is_at(r, "S") && !is_at(r, "St")) {
            copy(r, 2);
        } else {
            take(r, "St");
            read_unqualified_name(r);
            if (is_at(r, "I"))
                itanium_remember(r, start, true);
        }
        itanium_read_arguments(r);
        r->prefix_start = start;
        r->prefix_end = r->out->bytes;
    }
}
