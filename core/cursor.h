/* The bounds-checked reader of all binary input. A read past the end gives zero and sticks as
 * `failed`, so callers check once, after a series of reads. Safe in a signal handler. */
#ifndef CORE_CURSOR_H
#define CORE_CURSOR_H

#include "core/buffer.h"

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

/* A little-endian integer of 1 to 8 bytes. */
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

static inline struct span cursor_string(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_varint(cursor));
}

#endif
