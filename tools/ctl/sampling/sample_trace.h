/* Writes samples as a trace. Between two stretches of a thread, the frames that differ are popped
 * and pushed, so the samples keep their times and no call is counted. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_SAMPLE_TRACE_H
#define TOOLS_CTL_SAMPLING_SAMPLE_TRACE_H

#include "tools/ctl/sampling/frame_names.h"

/* Appends a trace for each process of the samples that `names` belongs to. The id of a thread is
 * its index plus 1. A trace that `is_kept` is worth compressing well. A lack of memory shows in
 * out->failed. */
void sample_trace_write(struct frame_names *names, bool is_kept, struct buffer *out);

#endif
