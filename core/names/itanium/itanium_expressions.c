/* Reads the expressions in a symbol, as in decltype and in constraints. */
#include "core/base/array.h"
#include "core/names/itanium/itanium_rewriter.h"

static void read_simple_name(struct rewriter *r)
{
    if (take(r, "dn") && !is_at_digit(r))
        descend(r, itanium_read_type);
    else if (take(r, "on"))
        itanium_read_operator(r);
    else
        itanium_read_source_name(r);
    itanium_read_arguments(r);
}

/* Reads the scopes that follow `sr`. A substitution can refer only to the type at their start. */
static void read_unresolved_scopes(struct rewriter *r)
{
    bool has_type = !is_at_digit(r), has_levels = take(r, "N") || !has_type;
    size_t start = r->out->bytes;
    if (has_type && has_levels && is_at_substitution(r)) {
        itanium_put_prefix(r, itanium_take_substitution(r));
        if (itanium_read_arguments(r))
            itanium_remember(r, start, true);
    } else if (has_type) {
        descend(r, itanium_read_type);
    }
    if (has_levels)
        read_list(r, read_simple_name, "E");
}

static void read_requirement(struct rewriter *r)
{
    if (take(r, "T")) {
        itanium_read_type(r);
        return;
    }
    expect(r, "X");
    itanium_read_expression(r);
    take(r, "N");
    if (take(r, "R"))
        itanium_read_name(r);
}

/* Each letter of `operands` stands for one operand: `e` an expression, `t` a type, `n` a name and
 * `o` an operator. A capital letter stands for a list of them that ends with E. `A` is a list of
 * arguments, and `R` one of requirements. */
static void read_operands(struct rewriter *r, const char *operands)
{
    for (; *operands; operands++) {
        int kind = *operands | ' ';
        void (*read)(struct rewriter *) = kind == 'e'   ? itanium_read_expression
                                          : kind == 't' ? itanium_read_type
                                          : kind == 'n' ? read_simple_name
                                          : kind == 'o' ? itanium_read_operator
                                          : kind == 'a' ? itanium_read_argument
                                                        : read_requirement;
        if (kind == *operands)
            descend(r, read);
        else
            read_list(r, read, "E");
    }
}

static bool read_operation(struct rewriter *r)
{
    static const struct {
        char codes[56], operands[4];
    } OPERATIONS[] = {
        {"tr", ""},
        {"psngaddecontppmmszaznxtetwspsZdldaawgs", "e"},
        {"statti", "t"},
        {"dcscccrc", "te"},
        {"clil", "E"},
        {"tl", "tE"},
        {"sP", "A"},
        {"rq", "R"},
        {"flfr", "oe"},
        {"fLfR", "oee"},
        {"di", "ne"},
        {"qudX", "eee"},
        {"plmimldvrmanoreoaSpLmImLdVrMaNoReOlsrslSrS", "ee"},
        {"eqneltgtlegessaaoocmpmixdsdtptdx", "ee"},
    };
    for (size_t i = 0; i < COUNT_OF(OPERATIONS); i++)
        for (const char *code = OPERATIONS[i].codes; *code; code += 2)
            if (take(r, (const char[]){code[0], code[1], 0})) {
                if (code[0] == code[1] && is_one_of(*code, "pm"))
                    take(r, "_");
                read_operands(r, OPERATIONS[i].operands);
                return true;
            }
    return false;
}

/* libiberty knows only the parameters of the innermost function, so the level of nesting is
 * dropped. */
static void read_function_parameter(struct rewriter *r)
{
    if (skip(r, "fL"))
        while (!r->in.failed && !skip(r, "p"))
            cursor_take(&r->in, 1);
    else
        skip(r, "fp");
    put(r, "fp");
    while (skip(r, "r") || skip(r, "V") || skip(r, "K"))
        continue;
    if (!take(r, "T"))
        read_index(r);
}

void itanium_read_expression(struct rewriter *r)
{
    if (take(r, "L")) {
        itanium_read_literal(r);
    } else if (is_at(r, "T")) {
        itanium_read_template_parameter(r);
        itanium_read_arguments(r);
    } else if (is_at(r, "fp") || (is_at(r, "fL") && is_one_of(peek(r, 2), "0123456789"))) {
        read_function_parameter(r);
    } else if (take(r, "sr")) {
        read_unresolved_scopes(r);
        read_simple_name(r);
    } else if (take(r, "cv")) {
        descend(r, itanium_read_type);
        read_operands(r, take(r, "_") ? "E" : "e");
    } else if (take(r, "nw") || take(r, "na")) {
        read_list(r, itanium_read_expression, "_");
        descend(r, itanium_read_type);
        read_operands(r, take(r, "pi") || take(r, "il") || is_at(r, "E") ? "E" : "e");
    } else if (take(r, "rQ")) {
        read_list(r, itanium_read_type, "_");
        read_operands(r, "R");
    } else if (take(r, "u")) {
        itanium_read_source_name(r);
        read_operands(r, "A");
    } else if (!read_operation(r)) {
        read_simple_name(r);
    }
}
