/* Removes the hook calls of dropped functions from the running program's code. For the writer,
 * while the thread that asks waits inside that code, so that it cannot be unloaded. */
#ifndef RUNTIME_OUTPUT_PATCHER_H
#define RUNTIME_OUTPUT_PATCHER_H

#include <stdint.h>

/* Treats the whole function that holds the hook call which returns to `site`, and notes the site in
 * the policy table, so that a call which has to stay does not ask again. */
void patcher_remove_hooks_near(uint64_t site);

#endif
