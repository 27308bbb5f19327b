/* Finds the functions that keep proving shorter than TRACE_TINY_TIME, and changes their policy. For
 * the writer. */
#ifndef RUNTIME_OUTPUT_TINY_H
#define RUNTIME_OUTPUT_TINY_H

#include "core/encoder.h"

/* Looks at the slots from `position` up to `end`. `epoch` is the one in force at `position`. */
void tiny_observe(const uint64_t *ring, uint32_t ring_slots, uint32_t position, uint32_t end,
                  uint64_t epoch, struct hook_costs costs);

/* For when addresses have changed their meaning. In a forked child, `after_fork` drops the parent's
 * records unread, since its writer may have been changing them. */
void tiny_forget(bool after_fork);

#endif
