/* A plain trace is a trace without checksums and compression, so that a byte which the fuzzer
 * changes reaches the parsers. It is a list of chunks. Each has one byte for its kind, two for its
 * size, and then its payload. The payload of events is two bytes for their count, and then the
 * three streams. A chunk of kind 0 holds bytes that go into the file unchanged. */
#ifndef TEST_FUZZ_PLAIN_TRACE_H
#define TEST_FUZZ_PLAIN_TRACE_H

#include "core/base/buffer.h"

void plain_trace_to_file(struct span plain, struct buffer *out);
void plain_trace_of_file(struct span file, struct buffer *out);

#endif
