/* Computes deadlines, and sleeps in a way that Ctrl-C cuts short. One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_WAITING_H
#define TOOLS_CTL_PROCESS_WAITING_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/platform/clock.h"

/* Returns the sum, or UINT64_MAX if that would overflow. */
uint64_t time_after(uint64_t start_ns, uint64_t duration_ns);

/* Returns false if the user has interrupted the tool. */
bool sleep_until(uint64_t monotonic_ns);

#endif
