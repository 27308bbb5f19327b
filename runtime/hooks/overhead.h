/* Measures what the hooks cost, on a traced thread so that it is on that thread's processor, and
 * stores the result in the live header. For the hooks, with signals blocked. */
#ifndef RUNTIME_HOOKS_OVERHEAD_H
#define RUNTIME_HOOKS_OVERHEAD_H

#include <stdbool.h>
#include <stdint.h>

/* For a thread that has opened a stride of its ring buffer. Safe anywhere. */
bool overhead_is_due(uint64_t now_ticks);

/* Takes about 30 microseconds. `is_bare` picks the hooks of -mfentry. */
void overhead_measure(bool is_bare);

/* From a hook under measurement that could not take its fast path. */
void overhead_spoil_batch(void);

#endif
