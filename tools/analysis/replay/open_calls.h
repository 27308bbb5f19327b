/* Extends the calls that are still open after a thread's last run to the end of its process. The
 * added time goes through replay like any other, so windows, labels and timers apply to it. One
 * thread at a time may use a tally. */
#ifndef TOOLS_ANALYSIS_REPLAY_OPEN_CALLS_H
#define TOOLS_ANALYSIS_REPLAY_OPEN_CALLS_H

#include "tools/analysis/replay/loaded_trace.h"

/* It also ends all calls in the tally's timer. `guessed_ticks` gets the ticks that were added
 * without knowing whether their threads ran or waited. Returns false without memory. */
bool open_calls_end(const struct loaded_trace *trace, struct tally *tally, uint64_t *guessed_ticks);

#endif
