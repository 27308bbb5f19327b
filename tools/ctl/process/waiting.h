/* Deadlines, and sleep that Ctrl-C cuts short. One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_WAITING_H
#define TOOLS_CTL_PROCESS_WAITING_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/platform/clock.h"

/* The sum, or the end of time. */
uint64_t time_after(uint64_t start_ns, uint64_t duration_ns);

/* False once interrupted. */
bool sleep_until(uint64_t monotonic_ns);

#endif
