/* Measures what the hooks cost, and stores the result in the live file's header. A traced thread
 * does the measuring, so that it happens on that thread's processor. For the hooks, with signals
 * blocked. */
#ifndef RUNTIME_HOOKS_OVERHEAD_H
#define RUNTIME_HOOKS_OVERHEAD_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/record/frames.h"

/* Whether it is time to measure. A thread asks once in each stride. Safe anywhere. */
bool overhead_is_due(uint64_t now_ticks);

/* Takes about 30 microseconds. `is_bare` picks the hooks of -mfentry. */
void overhead_measure(const struct hook_call *call);

/* For a hook that is being timed and could not take its fast path. Its batch of calls is not
 * used. */
void overhead_spoil_batch(void);

/* For once in a program, before its first writer starts. */
void overhead_prepare(void);

#endif
