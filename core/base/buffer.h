/* A growable array of bytes, with writers for the integers and strings of the trace format. After a
 * failed allocation `failed` stays set and later writes do nothing, so callers check once after a
 * series of writes. One thread at a time may use a buffer. */
#ifndef CORE_BASE_BUFFER_H
#define CORE_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

/* A view of bytes that belong to someone else. */
struct span {
    const void *data;
    size_t bytes;
};

/* All zero is an empty buffer. */
struct buffer {
    uint8_t *data;
    size_t bytes;
    size_t capacity;
    bool failed;
};

struct span span_of_text(const char *text);
bool span_equal(struct span a, struct span b);

void buffer_deinit(struct buffer *buffer);

/* Makes room for `bytes` more and returns where they go, or NULL without memory. The caller fills
 * the room and then raises buffer->bytes. */
void *buffer_reserve(struct buffer *buffer, size_t bytes);

/* Returns an item of a buffer that serves as an array, which grows by zeros to have it. Returns
 * NULL without memory. */
void *buffer_item(struct buffer *buffer, size_t index, size_t item_bytes);

void buffer_put(struct buffer *buffer, const void *data, size_t bytes);
void buffer_put_varint(struct buffer *buffer, uint64_t value);
/* Appends the length as a varint, and then the bytes. */
void buffer_put_string(struct buffer *buffer, struct span string);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->bytes};
}

/* A varint is unsigned LEB128: seven bits a byte, lowest first. Returns the end of what it
 * wrote. */
static inline uint8_t *varint_store(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Stores a little-endian integer of 1 to 8 bytes. */
static inline void fixed_store(uint8_t *out, uint64_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        out[i] = (uint8_t)(value >> (8 * i));
}

#endif
