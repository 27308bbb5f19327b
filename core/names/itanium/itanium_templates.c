/* Reads the parameters and arguments of templates, and leaves out their declarations. */
#include "core/names/itanium/itanium_rewriter.h"

/* In a constraint, a template parameter comes with its level of nesting. The level is dropped,
 * because wherever a substitution brings the parameter back, it belongs to the innermost
 * template. */
void itanium_read_template_parameter(struct rewriter *r)
{
    expect(r, "T");
    if (skip(r, "L"))
        leave_out(r, read_index);
    read_index(r);
}

bool itanium_is_at_declaration(const struct rewriter *r)
{
    return peek(r, 0) == 'T' && is_one_of(peek(r, 1), "ykntp");
}

void itanium_read_declaration(struct rewriter *r)
{
    if (skip(r, "Tk")) {
        leave_out(r, itanium_read_name);
        put(r, "Ty");
    } else if (take(r, "Tn")) {
        descend(r, itanium_read_type);
    } else if (take(r, "Tp")) {
        descend(r, itanium_read_declaration);
    } else if (take(r, "Tt")) {
        for (; goes_on(r, "E"); leave_out_constraint(r))
            descend(r, itanium_read_declaration);
    } else {
        expect(r, "Ty");
    }
}

bool itanium_read_arguments(struct rewriter *r)
{
    bool has_any = take(r, "I");
    if (has_any)
        read_list(r, itanium_read_argument, "E");
    return has_any;
}

void itanium_read_literal(struct rewriter *r)
{
    if (take(r, "_Z")) {
        descend(r, itanium_read_encoding);
    } else {
        descend(r, itanium_read_type);
        copy_any_of(r, "0123456789abcdefn_");
    }
    expect(r, "E");
}

void itanium_read_argument(struct rewriter *r)
{
    while (itanium_is_at_declaration(r))
        leave_out(r, itanium_read_declaration);
    if (take(r, "L"))
        itanium_read_literal(r);
    else if (take(r, "X"))
        read_list(r, itanium_read_expression, "E");
    else if (take(r, "J") || take(r, "I")) /* a pack, as older compilers write it too */
        read_list(r, itanium_read_argument, "E");
    else
        itanium_read_type(r);
}
