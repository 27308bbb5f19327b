/* A trace without checksums and compression, so that a changed byte gets past them. It is a list of
 * chunks, each a byte for its kind, two for its size, and its payload. That of events is two bytes
 * for their count and the three streams. Kind 0 is bytes that go into the file as they are. */
#ifndef TEST_FUZZ_PLAIN_TRACE_H
#define TEST_FUZZ_PLAIN_TRACE_H

#include "core/base/buffer.h"

void plain_trace_to_file(struct span plain, struct buffer *out);
void plain_trace_of_file(struct span file, struct buffer *out);

#endif
