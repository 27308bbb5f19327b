#include "tools/analysis/output/exports/protobuf.h"

#include <string.h>

#include "tools/analysis/output/base/escape.h"

void protobuf_put_text(struct buffer *out, uint32_t field, const char *text)
{
    size_t opened = protobuf_open(out, field);
    escape_for_terminal(out, text);
    protobuf_close(out, opened);
}

void protobuf_close_long(struct buffer *out, size_t opened)
{
    uint8_t length[VARINT_MAX_BYTES];
    size_t value_bytes = out->bytes - opened;
    size_t extra_bytes = (size_t)(varint_store(length, value_bytes) - length) - 1;
    if (!buffer_reserve(out, extra_bytes))
        return;
    memmove(out->data + opened + extra_bytes, out->data + opened, value_bytes);
    memcpy(out->data + opened - 1, length, extra_bytes + 1);
    out->bytes += extra_bytes;
}
