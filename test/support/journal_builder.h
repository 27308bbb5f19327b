/* What the tests of summaries and of rings share: events that go to a journal instead of the trace.
 */
#ifndef TEST_SUPPORT_JOURNAL_BUILDER_H
#define TEST_SUPPORT_JOURNAL_BUILDER_H

#include "test/support/crashed_trace.h"

enum { JOURNAL_START = 30 * JOURNAL_BYTES - 50 };

static const struct profile_options SURVEYED = {.durations = true, .for_cursor = true};

size_t written(const struct trace_builder *builder);

/* Of 100 ns each. */
void call_work(struct trace_builder *builder, uint64_t calls);

/* Takes the pending events as chunks that are not in the trace. The caller frees them. */
struct buffer take_events(struct trace_builder *builder);

void drop_events(struct trace_builder *builder);

#endif
