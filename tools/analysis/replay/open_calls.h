/* Lets the calls that are open after a thread's last run last until its process's end. That time
 * goes through replay like any other, so windows, labels and timers apply. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPLAY_OPEN_CALLS_H
#define TOOLS_ANALYSIS_REPLAY_OPEN_CALLS_H

#include "tools/analysis/replay/loaded_trace.h"

/* Also ends all calls in the tally's timer. Stores the ticks that it added without knowing whether
 * their threads ran. False without memory. */
bool open_calls_end(const struct loaded_trace *trace, struct tally *tally, uint64_t *guessed_ticks);

#endif
