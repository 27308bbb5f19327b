#include "tools/analysis/base/append.h"

#include <stdarg.h>
#include <stdio.h>

void append_repeated(struct buffer *out, const char *text, size_t count)
{
    for (size_t i = 0; i < count; i++)
        append(out, text);
}

void append_format(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = length < 0 ? NULL : buffer_reserve(out, (size_t)length + 1);
    if (!room) {
        out->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(room, (size_t)length + 1, format, arguments);
    va_end(arguments);
    out->bytes += (size_t)length;
}

void append_replacing(struct buffer *out, const char *text, char byte, const char *replacement)
{
    for (const char *found; (found = strchr(text, byte)); text = found + 1) {
        buffer_put(out, text, (size_t)(found - text));
        append(out, replacement);
    }
    append(out, text);
}

void append_hex(struct buffer *out, struct span bytes, size_t most_bytes)
{
    for (size_t i = 0; i < bytes.bytes && i < most_bytes; i++)
        append_format(out, "%02x", ((const uint8_t *)bytes.data)[i]);
}

const char *terminated(struct buffer *buffer)
{
    char *end = buffer_reserve(buffer, 1);
    if (!end)
        return "";
    *end = '\0';
    return (const char *)buffer->data;
}
