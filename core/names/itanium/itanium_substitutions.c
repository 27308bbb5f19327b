/* A substitution is a numbered reference to an earlier part of the symbol. Leaving a part out would
 * shift those numbers, so every substitution is replaced by its full text. */
#include "core/names/itanium/itanium_rewriter.h"

void itanium_add_candidate(struct rewriter *r, size_t start, size_t prefix_start, size_t prefix_end,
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

void itanium_remember(struct rewriter *r, size_t start, bool is_prefix)
{
    itanium_add_candidate(r, start, start, r->out->bytes, is_prefix);
}

struct candidate itanium_take_substitution(struct rewriter *r)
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

void itanium_put_saved(struct rewriter *r, uint32_t at, uint32_t bytes)
{
    struct span text = span_slice(buffer_span(&r->saved), at, bytes);
    buffer_put(r->out, text.data, text.bytes);
}

void itanium_put_prefix(struct rewriter *r, struct candidate candidate)
{
    itanium_put_saved(r, candidate.prefix_at, candidate.prefix_bytes);
}
