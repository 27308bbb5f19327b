/* Builds the chunk index of a trace, in a first pass that reads the records and the headers of
 * events chunks but decodes hardly any events. It also finishes the trace from its live file, so
 * that all later passes see the same events even if the process goes on. Only the loading thread
 * uses it. */
#ifndef TOOLS_ANALYSIS_REPLAY_INDEXER_H
#define TOOLS_ANALYSIS_REPLAY_INDEXER_H

#include "tools/analysis/replay/loaded_trace.h"

/* The trace must be seekable, and must just have been opened. Returns false without memory. */
bool indexer_run(struct loaded_trace *trace);

#endif
