/* Gathers the continuation of a trace: the chunks that follow where the file's own sequence of
 * chunks stops. Those are a summary's latest checkpoint, and the journal in the live file. Only
 * trace_file.c calls this. */
#ifndef TOOLS_ANALYSIS_READ_CONTINUATION_H
#define TOOLS_ANALYSIS_READ_CONTINUATION_H

#include "tools/analysis/read/trace_file.h"

/* Fills in file->continuation. Returns false without memory. */
bool continuation_gather(struct trace_file *file);

#endif
