/* The clock that stamps events, and its relation to real time. Reading is safe anywhere. */
#ifndef RUNTIME_STATE_CLOCK_H
#define RUNTIME_STATE_CLOCK_H

#include "core/format/records.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/os.h"

/* NULL while the clock is the TSC. */
extern const char *clock_reason_for_os;

/* Once, before any event. */
void clock_choose(uintptr_t vdso);

ALWAYS_INLINE uint64_t clock_ticks(void)
{
    return UNLIKELY(clock_reason_for_os) ? os_monotonic_ns() : cpu_ticks();
}

/* The point that clock_choose took. */
struct clock_record clock_origin(void);

/* Takes a new point and refines the rate by it. For the writer. */
struct clock_record clock_calibrate(void);

uint64_t clock_ticks_of_ns(uint64_t ns);
uint64_t clock_ns_of_ticks(uint64_t ticks);

#endif
