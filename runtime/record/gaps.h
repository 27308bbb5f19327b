/* Finds out how much of the gaps between a thread's events it spent waiting, by reading its CPU
 * clock. For the thread itself, in a pass through a slow path. */
#ifndef RUNTIME_RECORD_GAPS_H
#define RUNTIME_RECORD_GAPS_H

#include "runtime/record/recording.h"

/* Records the waiting since the previous event. It is a step that comes once in a pass, before the
 * first stamp. */
bool gaps_close(struct recording *recording);

/* Returns how long the thread has not run in a long stall that ends now. With signals blocked. */
uint64_t gaps_waited_in_stall(uint64_t now_ticks, uint64_t stall_ticks);

#endif
