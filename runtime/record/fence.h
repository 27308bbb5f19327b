/* Decides when a thread's stamps get a fence. For the hooks.
 *
 * The processor reads the clock without waiting for earlier loads, so a function that waits on
 * memory passes its last hundred nanoseconds or so to whatever comes next. A fence stops that, and
 * doubles the cost of a hook. Where calls are dense, there is little in flight and the cost
 * matters. So stamps are fenced while calls are sparse, and the trace says what that took. */
#ifndef RUNTIME_RECORD_FENCE_H
#define RUNTIME_RECORD_FENCE_H

#include "runtime/record/recording.h"

/* Judges the calls of the epoch that has just ended, if one has. A step as in recording.h. */
bool fence_reconsider(struct recording *recording);

/* With signals blocked. 0 for no fence. */
void fence_set(uint32_t ticks);

#endif
