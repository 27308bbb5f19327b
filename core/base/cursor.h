/* The bounds-checked reader through which all binary input passes. A read past the end gives zero
 * and leaves `failed` set, so callers check once after a series of reads. It is safe in a signal
 * handler. */
#ifndef CORE_BASE_CURSOR_H
#define CORE_BASE_CURSOR_H

#include <string.h>

#include "core/base/buffer.h"

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(struct span span)
{
    return (struct cursor){span.data, span.bytes, false};
}

static inline struct span cursor_take(struct cursor *cursor, uint64_t bytes)
{
    if (bytes > cursor->left) {
        cursor->failed = true;
        cursor->left = 0;
        return (struct span){NULL, 0};
    }
    struct span taken = {cursor->at, (size_t)bytes};
    if (bytes)
        cursor->at += bytes;
    cursor->left -= (size_t)bytes;
    return taken;
}

/* Reads a little-endian integer of 1 to 8 bytes. */
static inline uint64_t cursor_fixed(struct cursor *cursor, size_t bytes)
{
    struct span taken = cursor_take(cursor, bytes);
    uint64_t value = 0;
    for (size_t i = 0; i < taken.bytes; i++)
        value |= (uint64_t)((const uint8_t *)taken.data)[i] << (8 * i);
    return value;
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
        uint8_t byte = *cursor->at++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    cursor->left = 0;
    return 0;
}

/* Reads a length as a varint, and then that many bytes. */
static inline struct span cursor_string(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_varint(cursor));
}

/* Returns a part of a span, or an empty span unless the whole part lies inside. */
static inline struct span span_slice(struct span whole, uint64_t offset, uint64_t bytes)
{
    struct cursor cursor = cursor_over(whole);
    cursor_take(&cursor, offset);
    return cursor_take(&cursor, bytes);
}

static inline struct span span_from(struct span whole, uint64_t offset)
{
    return span_slice(whole, offset, whole.bytes - offset);
}

static inline bool span_copy_out(void *out, struct span whole, uint64_t offset, size_t bytes)
{
    struct span part = span_slice(whole, offset, bytes);
    if (part.bytes == bytes)
        memcpy(out, part.data, bytes);
    return part.bytes == bytes;
}

/* Reads a little-endian integer at an offset. Out of bounds it gives 0. */
static inline uint64_t span_fixed(struct span whole, uint64_t offset, size_t bytes)
{
    struct cursor cursor = cursor_over(span_slice(whole, offset, bytes));
    return cursor_fixed(&cursor, bytes);
}

static inline bool span_starts_with(struct span whole, const char *prefix)
{
    size_t bytes = strlen(prefix);
    return whole.bytes >= bytes && (!bytes || memcmp(whole.data, prefix, bytes) == 0);
}

static inline bool span_ends_with(struct span whole, const char *suffix)
{
    return span_starts_with(span_from(whole, whole.bytes - strlen(suffix)), suffix);
}

/* Returns the text that starts at an offset and ends before a NUL, or at the end of the span. */
static inline struct span span_text_at(struct span whole, uint64_t offset)
{
    struct span text = span_from(whole, offset);
    size_t bytes = 0;
    while (bytes < text.bytes && ((const char *)text.data)[bytes])
        bytes++;
    return (struct span){text.data, bytes};
}

#endif
