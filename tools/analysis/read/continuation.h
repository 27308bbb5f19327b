/* Gathers the chunks that continue a trace where its own run of chunks stops: the latest
 * checkpoint, and the journal of its live file. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_CONTINUATION_H
#define TOOLS_ANALYSIS_READ_CONTINUATION_H

#include "tools/analysis/read/trace_file.h"

/* Fills in file->sequel. False without memory. */
bool continuation_gather(struct trace_file *file);

#endif
