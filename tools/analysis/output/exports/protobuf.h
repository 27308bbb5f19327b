/* Appends fields to a buffer in the wire format of Protocol Buffers. For the pprof and Perfetto
 * exports. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_PROTOBUF_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_PROTOBUF_H

#include "core/base/buffer.h"

/* Use this for an unsigned integer, a boolean or a member of an enumeration. */
void protobuf_put_number(struct buffer *out, uint32_t field, uint64_t number);

/* The text is escaped as for a terminal, because parsers reject a string that is not UTF-8. */
void protobuf_put_text(struct buffer *out, uint32_t field, const char *text);

/* Whatever is appended between these two calls becomes the field's value: a message, bytes or
 * packed numbers. Give protobuf_close what protobuf_open returned. Pairs may be nested. */
size_t protobuf_open(struct buffer *out, uint32_t field);
void protobuf_close(struct buffer *out, size_t opened);

#endif
