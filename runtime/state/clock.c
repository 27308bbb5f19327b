#include "runtime/state/clock.h"

#include "runtime/state/settings.h"

enum { RATE_SHIFT = 24, POINT_ATTEMPTS = 4 };

const char *clock_reason_for_os;

static struct clock_record first_point;
static _Atomic uint64_t scaled_ticks_per_ns = 1 << RATE_SHIFT;

/* Reads the clocks a few times, and returns the reading that was disturbed least. */
static struct clock_record take_point(void)
{
    struct clock_record point = {0};
    uint64_t least_ticks = UINT64_MAX;
    for (int i = 0; i < POINT_ATTEMPTS; i++) {
        uint64_t before = clock_ticks();
        uint64_t monotonic_ns = os_monotonic_ns();
        uint64_t after = clock_ticks();
        uint64_t wall_ns = os_wall_ns();
        if (after - before < least_ticks) {
            least_ticks = after - before;
            uint64_t ticks = clock_reason_for_os ? monotonic_ns : before + least_ticks / 2;
            point = (struct clock_record){ticks, monotonic_ns, wall_ns, {0}};
        }
    }
    return point;
}

void clock_choose(uintptr_t vdso)
{
    os_use_fast_clock(vdso);
    const char *objection = cpu_prepare_ticks();
    if (settings.clock == CHOOSE_OS)
        clock_reason_for_os = "TRACE_CLOCK=os";
    else if (settings.clock == CHOOSE_AUTO)
        clock_reason_for_os = objection ? objection : os_objection_to_ticks();
    first_point = take_point();
}

struct clock_record clock_first_point(void)
{
    return first_point;
}

struct clock_record clock_calibrate(void)
{
    struct clock_record point = take_point();
    uint64_t ticks = point.ticks - first_point.ticks;
    uint64_t ns = point.monotonic_ns - first_point.monotonic_ns;
    for (; ticks >> (64 - RATE_SHIFT); ticks /= 2)
        ns /= 2;
    if (ns)
        scaled_ticks_per_ns = (ticks << RATE_SHIFT) / ns;
    return point;
}

uint64_t clock_ticks_of_ns(uint64_t ns)
{
    uint64_t rate = atomic_load_explicit(&scaled_ticks_per_ns, memory_order_relaxed);
    return (uint64_t)((__uint128_t)ns * rate >> RATE_SHIFT);
}

uint64_t clock_ns_of_ticks(uint64_t ticks)
{
    uint64_t rate = atomic_load_explicit(&scaled_ticks_per_ns, memory_order_relaxed);
    return (ticks / rate << RATE_SHIFT) + (ticks % rate << RATE_SHIFT) / rate;
}
