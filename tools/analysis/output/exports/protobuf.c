#include "tools/analysis/output/exports/protobuf.h"

#include <string.h>

#include "tools/analysis/output/base/escape.h"

enum { WIRE_VARINT = 0, WIRE_LENGTH = 2, WIRE_TYPE_BITS = 3 };

void protobuf_put_number(struct buffer *out, uint32_t field, uint64_t number)
{
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
    buffer_put_varint(out, number);
}

void protobuf_put_text(struct buffer *out, uint32_t field, const char *text)
{
    size_t opened = protobuf_open(out, field);
    escape_for_terminal(out, text);
    protobuf_close(out, opened);
}

/* Most values are short, so this reserves one byte for the length. protobuf_close moves a value
 * whose length needs more. */
size_t protobuf_open(struct buffer *out, uint32_t field)
{
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_LENGTH);
    buffer_put_varint(out, 0);
    return out->bytes;
}

void protobuf_close(struct buffer *out, size_t opened)
{
    uint8_t length[VARINT_MAX_BYTES];
    size_t value_bytes = out->bytes - opened;
    size_t extra_bytes = (size_t)(varint_store(length, value_bytes) - length) - 1;
    if (out->failed || (extra_bytes && !buffer_reserve(out, extra_bytes)))
        return;
    if (extra_bytes)
        memmove(out->data + opened + extra_bytes, out->data + opened, value_bytes);
    memcpy(out->data + opened - 1, length, extra_bytes + 1);
    out->bytes += extra_bytes;
}
