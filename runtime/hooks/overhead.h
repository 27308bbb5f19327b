/* Measures what the hooks cost, by running them on the writer with a state of their own. */
#ifndef RUNTIME_HOOKS_OVERHEAD_H
#define RUNTIME_HOOKS_OVERHEAD_H

#include "core/encoder.h"

/* For the writer. It takes about 0.1 ms. */
struct hook_costs overhead_measure(void);

/* From a hook on the writer that could not take its fast path. */
void overhead_spoil_batch(void);

/* From any hook: the program uses __fentry__, so those are the hooks to measure. */
void overhead_note_bare_hooks(void);

#endif
