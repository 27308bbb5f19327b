/* Appends text to a buffer, to build names, labels and lines. For symbols/ and above. */
#ifndef TOOLS_ANALYZE_SYMBOLS_APPEND_H
#define TOOLS_ANALYZE_SYMBOLS_APPEND_H

#include "core/buffer.h"

void append(struct buffer *out, const char *text);
void append_repeated(struct buffer *out, const char *text, size_t count);
__attribute__((format(printf, 2, 3))) void append_format(struct buffer *out, const char *format,
                                                         ...);

/* The contents as a C string that lasts until the buffer next grows, or "" without memory. */
const char *terminated(struct buffer *buffer);

#endif
