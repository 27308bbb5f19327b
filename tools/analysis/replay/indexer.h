/* A first pass over a trace that reads its records and the headers of its events chunks, but
 * decodes hardly any. It also finishes the trace from its live file, so that later passes see the
 * same events however the process goes on. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPLAY_INDEXER_H
#define TOOLS_ANALYSIS_REPLAY_INDEXER_H

#include "tools/analysis/replay/loaded_trace.h"

/* For a source that was just opened and is seekable. False without memory. */
bool indexer_run(struct loaded_trace *trace);

#endif
