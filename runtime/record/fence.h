/* Decides when a thread puts a fence instruction before each reading of the clock. For the hooks.
 *
 * The processor reads the clock without waiting for earlier loads, so a function that waits on
 * memory passes its last hundred nanoseconds or so to whatever comes next. A fence prevents that,
 * but doubles the cost of a hook. Where calls are dense, few loads are in flight and the cost
 * matters. So stamps are fenced only while calls are sparse, and the trace says what the fences
 * cost. */
#ifndef RUNTIME_RECORD_FENCE_H
#define RUNTIME_RECORD_FENCE_H

#include "runtime/record/recording.h"
#include "runtime/state/settings.h"

/* A step as in recording.h. Under FENCE_AUTO, it turns the fence on or off by how dense the calls
 * of the last epochs were. */
bool fence_reconsider(struct recording *recording, enum fence_choice choice);

/* Sets what a fence costs, or turns fences off for 0. With signals blocked. */
void fence_set(uint32_t ticks);

#endif
