/* Helps the tests of summaries and of the flight recorder to build a journal. In those modes the
 * runtime writes events to a journal in the live file, and not to the trace. */
#ifndef TEST_SUPPORT_JOURNAL_BUILDER_H
#define TEST_SUPPORT_JOURNAL_BUILDER_H

#include "test/support/crashed_trace.h"

/* A position just before the journal wraps around, so that what is written there is split in
 * two. */
enum { JOURNAL_START = 30 * JOURNAL_BYTES - 50 };

static const struct profile_options FOR_CURSOR = {.durations = true, .for_cursor = true};

/* Returns the size of the built trace so far, in bytes. */
size_t written(const struct trace_builder *builder);

/* Adds calls of `work` that take 100 ns each. */
void call_work(struct trace_builder *builder, uint64_t calls);

/* Encodes the pending events, and returns their chunks instead of adding them to the trace. The
 * caller frees the buffer. */
struct buffer take_events(struct trace_builder *builder);

/* Like take_events, but throws the chunks away. */
void drop_events(struct trace_builder *builder);

#endif
