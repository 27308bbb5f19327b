#include "core/base/buffer.h"

#include <string.h>

#include "core/base/memory.h"

enum { FIRST_CAPACITY_BYTES = 256 };

struct span span_of_text(const char *text)
{
    return (struct span){text, text ? strlen(text) : 0};
}

bool span_equal(struct span a, struct span b)
{
    return a.bytes == b.bytes && (a.bytes == 0 || memcmp(a.data, b.data, a.bytes) == 0);
}

void buffer_deinit(struct buffer *buffer)
{
    if (buffer->data)
        memory_resize(buffer->data, buffer->capacity, 0);
    *buffer = (struct buffer){0};
}

static __attribute__((noinline)) void *grow(struct buffer *buffer, size_t bytes)
{
    size_t capacity = buffer->capacity ? buffer->capacity : FIRST_CAPACITY_BYTES;
    while (capacity && bytes > capacity - buffer->bytes)
        capacity *= 2;
    uint8_t *data = capacity ? memory_resize(buffer->data, buffer->capacity, capacity) : NULL;
    buffer->failed = !data;
    if (!data)
        return NULL;
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->bytes;
}

static inline void *reserve(struct buffer *buffer, size_t bytes)
{
    if (buffer->failed)
        return NULL;
    return buffer->data && bytes <= buffer->capacity - buffer->bytes ? buffer->data + buffer->bytes
                                                                     : grow(buffer, bytes);
}

void *buffer_reserve(struct buffer *buffer, size_t bytes)
{
    return reserve(buffer, bytes);
}

void buffer_put(struct buffer *buffer, const void *data, size_t bytes)
{
    void *room = reserve(buffer, bytes);
    if (room && bytes) {
        memcpy(room, data, bytes);
        buffer->bytes += bytes;
    }
}

void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *room = reserve(buffer, VARINT_MAX_BYTES);
    if (room)
        buffer->bytes += (size_t)(varint_store(room, value) - room);
}

void buffer_put_string(struct buffer *buffer, struct span string)
{
    buffer_put_varint(buffer, string.bytes);
    buffer_put(buffer, string.data, string.bytes);
}

void *buffer_item(struct buffer *buffer, size_t index, size_t item_bytes)
{
    size_t bytes = (index + 1) * item_bytes;
    if (bytes > buffer->bytes) {
        void *room = buffer_reserve(buffer, bytes - buffer->bytes);
        if (!room)
            return NULL;
        memset(room, 0, bytes - buffer->bytes);
        buffer->bytes = bytes;
    }
    return buffer->data + index * item_bytes;
}
