/* Appends text to a buffer, to build names and lines of output. Any thread may call it. */
#ifndef TOOLS_ANALYSIS_BASE_APPEND_H
#define TOOLS_ANALYSIS_BASE_APPEND_H

#include <string.h>

#include "core/base/buffer.h"

/* Inline, since a row of JSON is a hundred short pieces, most of a length known when compiling. */
static inline void append(struct buffer *out, const char *text)
{
    size_t bytes = strlen(text);
    if (bytes >= out->capacity - out->bytes) {
        buffer_put(out, text, bytes);
        return;
    }
    memcpy(out->data + out->bytes, text, bytes + 1);
    out->bytes += bytes;
}

void append_repeated(struct buffer *out, const char *text, size_t count);
void append_replacing(struct buffer *out, const char *text, char byte, const char *replacement);
void append_hex(struct buffer *out, struct span bytes, size_t most_bytes);
__attribute__((format(printf, 2, 3))) void append_format(struct buffer *out, const char *format,
                                                         ...);

/* The contents as a C string that lasts until the buffer next grows, or "" without memory. */
const char *terminated(struct buffer *buffer);

#endif
