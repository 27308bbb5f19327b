/* Works out how a process ended and what its trace lacks, and says so in warnings. One thread at a
 * time. */
#ifndef TOOLS_ANALYSIS_REPLAY_ENDING_H
#define TOOLS_ANALYSIS_REPLAY_ENDING_H

#include "tools/analysis/replay/loaded_trace.h"

/* Sets `ended` and `end_ticks` in trace->ending. Call it once the file has been read and recovered.
 * `last_ticks` is the end of the trace's latest run. */
void ending_find_end(struct loaded_trace *trace, uint64_t last_ticks);

/* Sets the rest of trace->ending, and adds the warnings to the profile. `events` is the number in
 * all sound chunks. Returns false without memory. */
bool ending_settle(struct loaded_trace *trace, const struct tally *tally, uint64_t events,
                   struct profile *profile);

#endif
