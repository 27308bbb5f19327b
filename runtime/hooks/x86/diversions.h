/* Lets a thread go on waiting in a watched function through a detach on Linux. trace-ctl does not
 * count a thread as inside the runtime while diversions_wait_in is its innermost frame of ours. */
#ifndef RUNTIME_HOOKS_X86_DIVERSIONS_H
#define RUNTIME_HOOKS_X86_DIVERSIONS_H

#include <stdint.h>

#include "runtime/platform/cpu.h"

extern struct diversions {
    uint64_t attach_count;
    uint64_t way_out; /* does what a trampoline that has gone would have done after the hook */
} diversions INTERNAL;

/* Calls the function with seven arguments. It has a file of its own so that it is never inlined. */
uint64_t diversions_wait_in(uint64_t function, const uint64_t *arguments);

#endif
