/* Works out how a process ended and what its trace lacks, and says so in warnings. One thread at a
 * time. */
#ifndef TOOLS_ANALYSIS_REPLAY_ENDING_H
#define TOOLS_ANALYSIS_REPLAY_ENDING_H

#include "tools/analysis/replay/loaded_trace.h"

/* Sets `ended` and `end_ticks`, once the file is read and recovered. `last_ticks` is the end of its
 * latest run. */
void ending_find_end(struct loaded_trace *trace, uint64_t last_ticks);

/* Sets the rest. `events` are those in all sound chunks. False without memory. */
bool ending_settle(struct loaded_trace *trace, const struct tally *tally, uint64_t events,
                   struct profile *profile);

#endif
