/* Finds the functions that keep proving shorter than TRACE_TINY_TIME, and changes their policy. For
 * the writer. */
#ifndef RUNTIME_WRITER_TINY_H
#define RUNTIME_WRITER_TINY_H

#include "core/format/encoder.h"

/* Looks at the slots that a thread's `stream` has consumed since it was as `before`. */
void tiny_observe(const struct encoder_stream *stream, const struct encoder_stream *before,
                  const uint64_t *ring_buffer, uint32_t buffer_slots, struct hook_costs costs);

/* For when addresses have changed their meaning. In a forked child, `after_fork` drops the parent's
 * records unread, since its writer may have been changing them. */
void tiny_forget(bool after_fork);

#endif
