/* The functions follow the productions of the Itanium C++ ABI, section 5.1, and each copies to the
 * output what it reads. A substitution is a numbered reference to an earlier part of the symbol.
 * Leaving a part out would shift those numbers, so every substitution is replaced by its full
 * text. */
#include "core/names/itanium_rewrite.h"

#include "core/base/array.h"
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

static void read_type(struct rewriter *r);
static void read_expression(struct rewriter *r);
static void read_name(struct rewriter *r);
static void read_encoding(struct rewriter *r);
static void read_argument(struct rewriter *r);

static void fail(struct rewriter *r)
{
    cursor_take(&r->in, UINT64_MAX);
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static char peek(const struct rewriter *r, size_t ahead)
{
    return (char)(ahead < r->in.left ? r->in.at[ahead] : 0);
}

static bool is_at(const struct rewriter *r, const char *text)
{
    return span_starts_with((struct span){r->in.at, r->in.left}, text);
}

static bool is_at_digit(const struct rewriter *r)
{
    return is_one_of(peek(r, 0), "0123456789");
}

static void put(struct rewriter *r, const char *text)
{
    buffer_put(r->out, text, strlen(text));
}

static void copy(struct rewriter *r, uint64_t bytes)
{
    struct span text = cursor_take(&r->in, bytes);
    buffer_put(r->out, text.data, text.bytes);
}

static bool skip(struct rewriter *r, const char *text)
{
    return is_at(r, text) && cursor_take(&r->in, strlen(text)).bytes;
}

static bool take(struct rewriter *r, const char *text)
{
    bool is_there = skip(r, text);
    if (is_there)
        put(r, text);
    return is_there;
}

static void expect(struct rewriter *r, const char *text)
{
    if (!take(r, text))
        fail(r);
}

static bool goes_on(struct rewriter *r, const char *end)
{
    return !r->in.failed && !take(r, end);
}

static void copy_any_of(struct rewriter *r, const char *set)
{
    while (is_one_of(peek(r, 0), set))
        copy(r, 1);
}

static uint64_t read_number(struct rewriter *r)
{
    uint64_t number = 0;
    for (; is_at_digit(r); copy(r, 1))
        number = number * 10 + (uint64_t)(peek(r, 0) - '0');
    return number;
}

static void read_index(struct rewriter *r)
{
    read_number(r);
    expect(r, "_");
}

/* Every recursion of the grammar passes through here, so this is where depth and size are
 * limited. */
static void descend(struct rewriter *r, void (*read)(struct rewriter *))
{
    if (r->depth == MOST_DEPTH || r->out->bytes > MOST_OUT_BYTES || r->out->failed)
        fail(r);
    if (r->in.failed)
        return;
    r->depth++;
    read(r);
    r->depth--;
}

static void leave_out(struct rewriter *r, void (*read)(struct rewriter *))
{
    size_t start = r->out->bytes;
    descend(r, read);
    r->out->bytes = start;
}

static void leave_out_constraint(struct rewriter *r)
{
    if (skip(r, "Q"))
        leave_out(r, read_expression);
}

static void add_candidate(struct rewriter *r, size_t start, size_t prefix_start, size_t prefix_end,
                          bool is_prefix)
{
    struct span text = span_from(buffer_span(r->out), start);
    struct candidate candidate = {(uint32_t)r->saved.bytes, (uint32_t)text.bytes,
                                  (uint32_t)(r->saved.bytes + prefix_start - start),
                                  (uint32_t)(prefix_end - prefix_start), is_prefix};
    buffer_put(&r->saved, text.data, text.bytes);
    buffer_put(&r->candidates, &candidate, sizeof candidate);
    if (r->saved.bytes > MOST_SAVED_BYTES)
        fail(r);
}

static void remember(struct rewriter *r, size_t start, bool is_prefix)
{
    add_candidate(r, start, start, r->out->bytes, is_prefix);
}

static bool is_at_substitution(const struct rewriter *r)
{
    return peek(r, 0) == 'S' && !is_one_of(peek(r, 1), "tabsiod");
}

static struct candidate take_substitution(struct rewriter *r)
{
    uint64_t index = 0;
    skip(r, "S");
    bool has_digits = !is_at(r, "_");
    while (!r->in.failed && !skip(r, "_")) {
        uint64_t digit = cursor_fixed(&r->in, 1);
        index = index * 36 + (digit <= '9' ? digit - '0' : digit - 'A' + 10);
    }
    struct candidate candidate = {0};
    if (!span_copy_out(&candidate, buffer_span(&r->candidates),
                       (index + has_digits) * sizeof candidate, sizeof candidate))
        fail(r);
    return candidate;
}

static void put_saved(struct rewriter *r, uint32_t at, uint32_t bytes)
{
    struct span text = span_slice(buffer_span(&r->saved), at, bytes);
    buffer_put(r->out, text.data, text.bytes);
}

static void put_prefix(struct rewriter *r, struct candidate candidate)
{
    put_saved(r, candidate.prefix_at, candidate.prefix_bytes);
}

static void read_source_name(struct rewriter *r)
{
    uint64_t bytes = read_number(r);
    copy(r, bytes ? bytes : UINT64_MAX);
}

/* In a constraint, a template parameter comes with its level of nesting. The level is dropped,
 * because wherever a substitution brings the parameter back, it belongs to the innermost
 * template. */
static void read_template_parameter(struct rewriter *r)
{
    expect(r, "T");
    if (skip(r, "L"))
        leave_out(r, read_index);
    read_index(r);
}

static bool is_at_declaration(const struct rewriter *r)
{
    return peek(r, 0) == 'T' && is_one_of(peek(r, 1), "ykntp");
}

static void read_declaration(struct rewriter *r)
{
    if (skip(r, "Tk")) {
        leave_out(r, read_name);
        put(r, "Ty");
    } else if (take(r, "Tn")) {
        descend(r, read_type);
    } else if (take(r, "Tp")) {
        descend(r, read_declaration);
    } else if (take(r, "Tt")) {
        for (; goes_on(r, "E"); leave_out_constraint(r))
            descend(r, read_declaration);
    } else {
        expect(r, "Ty");
    }
}

static void read_list(struct rewriter *r, void (*read)(struct rewriter *), const char *end)
{
    for (leave_out_constraint(r); goes_on(r, end); leave_out_constraint(r))
        descend(r, read);
}

static bool read_arguments(struct rewriter *r)
{
    bool has_any = take(r, "I");
    if (has_any)
        read_list(r, read_argument, "E");
    return has_any;
}

static void read_literal(struct rewriter *r)
{
    if (take(r, "_Z")) {
        descend(r, read_encoding);
    } else {
        descend(r, read_type);
        copy_any_of(r, "0123456789abcdefn_");
    }
    expect(r, "E");
}

static void read_argument(struct rewriter *r)
{
    while (is_at_declaration(r))
        leave_out(r, read_declaration);
    if (take(r, "L"))
        read_literal(r);
    else if (take(r, "X"))
        read_list(r, read_expression, "E");
    else if (take(r, "J") || take(r, "I")) /* a pack, as older compilers write it too */
        read_list(r, read_argument, "E");
    else
        read_type(r);
}

static void read_operator(struct rewriter *r)
{
    if (take(r, "cv"))
        descend(r, read_type);
    else if (take(r, "li"))
        read_source_name(r);
    else
        copy(r, peek(r, 0) >= 'a' ? 2 : UINT64_MAX);
}

static void read_unqualified_name(struct rewriter *r)
{
    while (take(r, "W")) {
        size_t start = r->out->bytes - 1;
        take(r, "P");
        read_source_name(r);
        remember(r, start, true);
    }
    skip(r, "F"); /* a friend with a constraint */
    take(r, "L");
    bool has_no_result = is_one_of(peek(r, 0), "CD") || is_at(r, "cv");
    if (is_at_digit(r)) {
        read_source_name(r);
    } else if (take(r, "Ut")) {
        read_index(r);
    } else if (take(r, "Ul")) {
        while (is_at_declaration(r))
            descend(r, read_declaration);
        read_list(r, read_type, "E");
        read_index(r);
    } else if (take(r, "DC")) {
        read_list(r, read_source_name, "E");
    } else if (take(r, "CI")) {
        copy(r, 1);
        descend(r, read_type);
    } else if (is_one_of(peek(r, 0), "CD")) {
        copy(r, 2);
    } else {
        read_operator(r);
    }
    /* The ABI tags of a function without a return type are dropped. After a tag, libiberty would
     * expect a return type even of a constructor. */
    size_t end = r->out->bytes;
    while (take(r, "B"))
        read_source_name(r);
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
            put_prefix(r, take_substitution(r));
        } else if (is_at(r, "S") || is_at(r, "M")) {
            copy(r, is_at(r, "S") ? 2 : 1);
        } else if (is_at_decltype(r)) {
            descend(r, read_type);
        } else {
            bool is_parameter = is_at(r, "T");
            if (is_parameter)
                read_template_parameter(r);
            else if (!read_arguments(r))
                read_unqualified_name(r);
            if (!is_at(r, "E"))
                remember(r, start, !is_parameter);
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
    descend(r, read_encoding);
    expect(r, "E");
    if (take(r, "d"))
        read_index(r);
    r->prefix_start = r->prefix_end = r->out->bytes;
    if (!take(r, "s"))
        descend(r, read_name);
    if (take(r, "__"))
        read_index(r);
    else if (is_at(r, "_") && is_one_of(peek(r, 1), "0123456789"))
        copy(r, 2);
}

static void read_name(struct rewriter *r)
{
    size_t start = r->out->bytes;
    if (take(r, "N")) {
        read_nested_name(r);
    } else if (take(r, "Z")) {
        read_local_name(r);
    } else if (is_at_substitution(r)) {
        put(r, "N");
        put_prefix(r, take_substitution(r));
        read_arguments(r);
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
                remember(r, start, true);
        }
        read_arguments(r);
        r->prefix_start = start;
        r->prefix_end = r->out->bytes;
    }
}

static bool is_at_function_type(const struct rewriter *r)
{
    return is_at(r, "F") || (is_at(r, "D") && is_one_of(peek(r, 1), "oOwx"));
}

static void read_function_type(struct rewriter *r)
{
    if (take(r, "DO"))
        read_list(r, read_expression, "E");
    else if (take(r, "Dw"))
        read_list(r, read_type, "E");
    take(r, "Do");
    take(r, "Dx");
    expect(r, "F");
    take(r, "Y");
    while (goes_on(r, "E") && !take(r, "RE") && !take(r, "OE"))
        descend(r, read_type);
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
        leave_out(r, read_name);
        put(r, second == 'k' ? "Da" : "Dc");
    } else if (is_at_substitution(r)) {
        struct cursor before = r->in;
        struct candidate candidate = take_substitution(r);
        if (is_at(r, "I")) {
            r->in = before;
            return false;
        }
        put(r, candidate.is_prefix ? "N" : "");
        put_saved(r, candidate.at, candidate.bytes);
        put(r, candidate.is_prefix ? "E" : "");
    } else {
        return false;
    }
    return true;
}

static void read_type(struct rewriter *r)
{
    size_t start = r->out->bytes;
    if (read_plain_type(r))
        return;
    if (is_one_of(peek(r, 0), "rVK") || is_at_function_type(r)) {
        copy_any_of(r, "rVK");
        descend(r, is_at_function_type(r) ? read_function_type : read_type);
    } else if (is_one_of(peek(r, 0), "PROCG") || is_at(r, "Dp")) {
        copy(r, is_at(r, "Dp") ? 2 : 1);
        descend(r, read_type);
    } else if (take(r, "M")) {
        descend(r, read_type);
        descend(r, read_type);
    } else if (take(r, "A") || take(r, "Dv")) {
        if (is_at_digit(r) || is_at(r, "_"))
            read_index(r);
        else
            read_list(r, read_expression, "_");
        descend(r, read_type);
    } else if (take(r, "DT") || take(r, "Dt")) {
        read_list(r, read_expression, "E");
    } else if (take(r, "u")) {
        /* libiberty cannot read arguments on a compiler's own type, such as __remove_cv(T), so the
         * type is written as an ordinary template. */
        r->out->bytes = start;
        read_source_name(r);
        read_arguments(r);
    } else if (is_at(r, "U") && !is_one_of(peek(r, 1), "lt")) {
        copy(r, 1);
        read_source_name(r);
        read_arguments(r);
        descend(r, read_type);
    } else if (is_at(r, "T") && !is_one_of(peek(r, 1), "sue")) {
        read_template_parameter(r);
        if (is_at(r, "I"))
            remember(r, start, false);
        read_arguments(r);
    } else {
        cursor_take(&r->in, is_at(r, "T") ? 2 : 0); /* `struct`, `union` or `enum` */
        descend(r, read_name);
        add_candidate(r, start, r->prefix_start, r->prefix_end, false);
        return;
    }
    remember(r, start, false);
}

static void read_simple_name(struct rewriter *r)
{
    if (take(r, "dn") && !is_at_digit(r))
        descend(r, read_type);
    else if (take(r, "on"))
        read_operator(r);
    else
        read_source_name(r);
    read_arguments(r);
}

/* Reads the scopes that follow `sr`. A substitution can refer only to the type at their start. */
static void read_unresolved_scopes(struct rewriter *r)
{
    bool has_type = !is_at_digit(r), has_levels = take(r, "N") || !has_type;
    size_t start = r->out->bytes;
    if (has_type && has_levels && is_at_substitution(r)) {
        put_prefix(r, take_substitution(r));
        if (read_arguments(r))
            remember(r, start, true);
    } else if (has_type) {
        descend(r, read_type);
    }
    if (has_levels)
        read_list(r, read_simple_name, "E");
}

static void read_requirement(struct rewriter *r)
{
    if (take(r, "T")) {
        read_type(r);
        return;
    }
    expect(r, "X");
    read_expression(r);
    take(r, "N");
    if (take(r, "R"))
        read_name(r);
}

/* Each letter of `operands` stands for one operand: `e` an expression, `t` a type, `n` a name and
 * `o` an operator. A capital letter stands for a list of them that ends with E. `A` is a list of
 * arguments, and `R` one of requirements. */
static void read_operands(struct rewriter *r, const char *operands)
{
    for (; *operands; operands++) {
        int kind = *operands | ' ';
        void (*read)(struct rewriter *) = kind == 'e'   ? read_expression
                                          : kind == 't' ? read_type
                                          : kind == 'n' ? read_simple_name
                                          : kind == 'o' ? read_operator
                                          : kind == 'a' ? read_argument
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

static void read_expression(struct rewriter *r)
{
    if (take(r, "L")) {
        read_literal(r);
    } else if (is_at(r, "T")) {
        read_template_parameter(r);
        read_arguments(r);
    } else if (is_at(r, "fp") || (is_at(r, "fL") && is_one_of(peek(r, 2), "0123456789"))) {
        read_function_parameter(r);
    } else if (take(r, "sr")) {
        read_unresolved_scopes(r);
        read_simple_name(r);
    } else if (take(r, "cv")) {
        descend(r, read_type);
        read_operands(r, take(r, "_") ? "E" : "e");
    } else if (take(r, "nw") || take(r, "na")) {
        read_list(r, read_expression, "_");
        descend(r, read_type);
        read_operands(r, take(r, "pi") || take(r, "il") || is_at(r, "E") ? "E" : "e");
    } else if (take(r, "rQ")) {
        read_list(r, read_type, "_");
        read_operands(r, "R");
    } else if (take(r, "u")) {
        read_source_name(r);
        read_operands(r, "A");
    } else if (!read_operation(r)) {
        read_simple_name(r);
    }
}

/* A thunk has offsets before the symbol of its function. */
static void read_call_offset(struct rewriter *r)
{
    copy(r, 1);
    copy_any_of(r, "0123456789n_");
}

static void read_attribute(struct rewriter *r)
{
    read_arguments(r);
}

static void read_encoding(struct rewriter *r)
{
    if (take(r, "Tc")) {
        read_call_offset(r);
        read_call_offset(r);
    } else if (is_at(r, "TW") || is_at(r, "TH")) {
        copy(r, 2);
    } else if (take(r, "T")) {
        read_call_offset(r);
    }
    descend(r, read_name);
    if (skip(r, "Ua9enable_if"))
        leave_out(r, read_attribute);
    while (r->in.left && !is_one_of(peek(r, 0), "E.Q"))
        descend(r, read_type);
    leave_out_constraint(r);
}

bool itanium_rewrite(struct span symbol, bool with_parameters, struct buffer *out)
{
    struct rewriter r = {.in = cursor_over(symbol), .out = out};
    expect(&r, "_Z");
    bool is_whole = with_parameters || is_at(&r, "T");
    descend(&r, is_whole ? read_encoding : read_name);
    if (is_whole)
        copy(&r, r.in.left);
    out->failed |= r.saved.failed || r.candidates.failed;
    buffer_deinit(&r.saved);
    buffer_deinit(&r.candidates);
    return !r.in.failed && !out->failed;
}
