/* The clock that stamps events, and its relation to real time. It is the processor's counter where
 * that is reliable, and otherwise the system's monotonic clock. It can be read anywhere, also in a
 * signal handler. */
#ifndef RUNTIME_STATE_CLOCK_H
#define RUNTIME_STATE_CLOCK_H

#include "core/format/records.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/os.h"

/* Why the system's clock is in use, in words for the user. NULL while the processor's counter
 * is. */
extern const char *clock_reason_for_os;

/* Picks the clock. It is called once, before any event. */
void clock_choose(uintptr_t vdso);

ALWAYS_INLINE uint64_t clock_ticks(void)
{
    return UNLIKELY(clock_reason_for_os) ? os_monotonic_ns() : cpu_ticks();
}

/* A point is a reading of the ticks, the monotonic time and the wall time together. This is the
 * first, which clock_choose took. */
struct clock_record clock_first_point(void);

/* Takes a new point, and works out the rate of ticks anew from the first point and this one. For
 * the writer. */
struct clock_record clock_calibrate(void);

uint64_t clock_ticks_of_ns(uint64_t ns);
uint64_t clock_ns_of_ticks(uint64_t ticks);

#endif
