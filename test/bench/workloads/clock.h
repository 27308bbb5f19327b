// The system's clocks, for programs that time themselves. Never instrumented.
#ifndef BENCH_CLOCK_H
#define BENCH_CLOCK_H

#include <inttypes.h>
#include <time.h>

__attribute__((no_instrument_function)) static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
