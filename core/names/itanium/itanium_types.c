/* Reads the types in a symbol. */
#include "core/names/itanium/itanium_rewriter.h"

static bool is_at_function_type(const struct rewriter *r)
{
    return is_at(r, "F") || (is_at(r, "D") && is_one_of(peek(r, 1), "oOwx"));
}

static void read_function_type(struct rewriter *r)
{
    if (take(r, "DO"))
        read_list(r, itanium_read_expression, "E");
    else if (take(r, "Dw"))
        read_list(r, itanium_read_type, "E");
    take(r, "Do");
    take(r, "Dx");
    expect(r, "F");
    take(r, "Y");
    while (goes_on(r, "E") && !take(r, "RE") && !take(r, "OE"))
        descend(r, itanium_read_type);
}

/* Reads a type that no substitution can refer to: a built-in type, an abbreviation, or another
 * substitution. */
static bool read_plain_type(struct rewriter *r)
{
    char first = peek(r, 0), second = peek(r, 1);
    if (is_one_of(first, "vwbcahstijlmxynofdegz")) {
        copy(r, 1);
    } else if ((first == 'D' && is_one_of(second, "defhisuacn")) ||
               (first == 'S' && is_one_of(second, "absiod") && peek(r, 2) != 'I')) {
        copy(r, 2);
    } else if (take(r, "DF")) {
        read_number(r);
        copy(r, 1);
    } else if (skip(r, "Dk") || skip(r, "DK")) {
        leave_out(r, itanium_read_name);
        put(r, second == 'k' ? "Da" : "Dc");
    } else if (is_at_substitution(r)) {
        struct cursor before = r->in;
        struct candidate candidate = itanium_take_substitution(r);
        if (is_at(r, "I")) {
            r->in = before;
            return false;
        }
        put(r, candidate.is_prefix ? "N" : "");
        itanium_put_saved(r, candidate.at, candidate.bytes);
        put(r, candidate.is_prefix ? "E" : "");
    } else {
        return false;
    }
    return true;
}

void itanium_read_type(struct rewriter *r)
{
    size_t start = r->out->bytes;
    if (read_plain_type(r))
        return;
    if (is_one_of(peek(r, 0), "rVK") || is_at_function_type(r)) {
        copy_any_of(r, "rVK");
        descend(r, is_at_function_type(r) ? read_function_type : itanium_read_type);
    } else if (is_one_of(peek(r, 0), "PROCG") || is_at(r, "Dp")) {
        copy(r, is_at(r, "Dp") ? 2 : 1);
        descend(r, itanium_read_type);
    } else if (take(r, "M")) {
        descend(r, itanium_read_type);
        descend(r, itanium_read_type);
    } else if (take(r, "A") || take(r, "Dv")) {
        if (is_at_digit(r) || is_at(r, "_"))
            read_index(r);
        else
            read_list(r, itanium_read_expression, "_");
        descend(r, itanium_read_type);
    } else if (take(r, "DT") || take(r, "Dt")) {
        read_list(r, itanium_read_expression, "E");
    } else if (take(r, "u")) {
        /* libiberty cannot read arguments on a compiler's own type, such as __remove_cv(T), so the
         * type is written as an ordinary template. */
        r->out->bytes = start;
        itanium_read_source_name(r);
        itanium_read_arguments(r);
    } else if (is_at(r, "U") && !is_one_of(peek(r, 1), "lt")) {
        copy(r, 1);
        itanium_read_source_name(r);
        itanium_read_arguments(r);
        descend(r, itanium_read_type);
    } else if (is_at(r, "T") && !is_one_of(peek(r, 1), "sue")) {
        itanium_read_template_parameter(r);
        if (is_at(r, "I"))
            itanium_remember(r, start, false);
        itanium_read_arguments(r);
    } else {
        cursor_take(&r->in, is_at(r, "T") ? 2 : 0); /* `struct`, `union` or `enum` */
        descend(r, itanium_read_name);
        itanium_add_candidate(r, start, r->prefix_start, r->prefix_end, false);
        return;
    }
    itanium_remember(r, start, false);
}
