/* Reads the clocks of the machine that the tools run on, in nanoseconds. Any thread. */
#ifndef TOOLS_PLATFORM_CLOCK_H
#define TOOLS_PLATFORM_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

/* Returns the time of the monotonic clock. */
static inline uint64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static inline uint64_t now_since_1970_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

#endif
