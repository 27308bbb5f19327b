/* Appends fields to a buffer in the wire format of Protocol Buffers. For the pprof and Perfetto
 * exports. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_PROTOBUF_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_PROTOBUF_H

#include "core/base/buffer.h"

enum protobuf_wire_type { PROTOBUF_VARINT = 0, PROTOBUF_LENGTH = 2 };

/* An export has tens of millions of fields, so their writers are inlined. */
static inline void protobuf_put_field(struct buffer *out, uint32_t field,
                                      enum protobuf_wire_type type, uint64_t number)
{
    enum { TYPE_BITS = 3, MOST_BYTES = 2 * VARINT_MAX_BYTES };
    if (out->capacity - out->bytes < MOST_BYTES && !buffer_reserve(out, MOST_BYTES))
        return;
    uint8_t *data = out->data, *at = varint_store(data + out->bytes, field << TYPE_BITS | type);
    out->bytes = (size_t)(varint_store(at, number) - data);
}

/* Use this for an unsigned integer, a boolean or a member of an enumeration. */
static inline void protobuf_put_number(struct buffer *out, uint32_t field, uint64_t number)
{
    protobuf_put_field(out, field, PROTOBUF_VARINT, number);
}

/* The text is escaped as for a terminal, because parsers reject a string that is not UTF-8. */
void protobuf_put_text(struct buffer *out, uint32_t field, const char *text);

/* Whatever is appended from here to protobuf_close becomes the field's value: a message, bytes or
 * packed numbers. Give protobuf_close what this returned. Pairs may be nested. */
static inline size_t protobuf_open(struct buffer *out, uint32_t field)
{
    protobuf_put_field(out, field, PROTOBUF_LENGTH, 0);
    return out->bytes;
}

/* Moves a value whose length needs more than the one byte that protobuf_open has left for it. */
void protobuf_close_long(struct buffer *out, size_t opened);

static inline void protobuf_close(struct buffer *out, size_t opened)
{
    if (out->bytes - opened >= 0x80)
        protobuf_close_long(out, opened);
    else if (!out->failed)
        out->data[opened - 1] = (uint8_t)(out->bytes - opened);
}

#endif
