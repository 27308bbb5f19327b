/* Appends fields in the wire format of Protocol Buffers. For exports. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_PROTOBUF_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_PROTOBUF_H

#include "core/base/buffer.h"

/* An integer that is not negative, a truth value or a member of an enumeration. */
void protobuf_put_number(struct buffer *out, uint32_t field, uint64_t number);

/* Parsers reject a string that is not UTF-8, so it is escaped as for a terminal. */
void protobuf_put_text(struct buffer *out, uint32_t field, const char *text);

/* What is appended between these two is the field's value: a message, bytes or packed numbers.
 * They nest. */
size_t protobuf_open(struct buffer *out, uint32_t field);
void protobuf_close(struct buffer *out, size_t opened);

#endif
