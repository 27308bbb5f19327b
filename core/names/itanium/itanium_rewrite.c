#include "core/names/itanium/itanium_rewrite.h"

#include "core/names/itanium/itanium_rewriter.h"

/* A thunk has offsets before the symbol of its function. */
static void read_call_offset(struct rewriter *r)
{
    copy(r, 1);
    copy_any_of(r, "0123456789n_");
}

static void read_attribute(struct rewriter *r)
{
    itanium_read_arguments(r);
}

void itanium_read_encoding(struct rewriter *r)
{
    if (take(r, "Tc")) {
        read_call_offset(r);
        read_call_offset(r);
    } else if (is_at(r, "TW") || is_at(r, "TH")) {
        copy(r, 2);
    } else if (take(r, "T")) {
        read_call_offset(r);
    }
    descend(r, itanium_read_name);
    if (skip(r, "Ua9enable_if"))
        leave_out(r, read_attribute);
    while (r->in.left && !is_one_of(peek(r, 0), "E.Q"))
        descend(r, itanium_read_type);
    leave_out_constraint(r);
}

bool itanium_rewrite(struct span symbol, bool with_parameters, struct buffer *out)
{
    struct rewriter r = {.in = cursor_over(symbol), .out = out};
    expect(&r, "_Z");
    bool is_whole = with_parameters || is_at(&r, "T");
    descend(&r, is_whole ? itanium_read_encoding : itanium_read_name);
    if (is_whole)
        copy(&r, r.in.left);
    out->failed |= r.saved.failed || r.candidates.failed;
    buffer_deinit(&r.saved);
    buffer_deinit(&r.candidates);
    return !r.in.failed && !out->failed;
}
