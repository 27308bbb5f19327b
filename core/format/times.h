/* One duration, in each of the ways that it is measured. Records, replay, profiles and reports all
 * hold their times in this struct. Any thread may use it. */
#ifndef CORE_FORMAT_TIMES_H
#define CORE_FORMAT_TIMES_H

#include <stdint.h>

/* waiting_ns <= net_ns <= raw_ns. The members are in the order in which records store them. */
struct times {
    uint64_t raw_ns;         /* as the clock saw it */
    uint64_t net_ns;         /* without stalls and the cost of the hooks */
    uint64_t waiting_ns;     /* the part of the net time in which the thread did not run */
    uint64_t uncertainty_ns; /* how far the net time may be off */
};

/* A path's inclusive uncertainty follows from its counts of calls, and is not the sum over its
 * callees. Code that builds inclusive times therefore adds only the other three members. */
static inline void times_add_without_uncertainty(struct times *sum, const struct times *more)
{
    sum->raw_ns += more->raw_ns;
    sum->net_ns += more->net_ns;
    sum->waiting_ns += more->waiting_ns;
}

static inline void times_add(struct times *sum, const struct times *more)
{
    times_add_without_uncertainty(sum, more);
    sum->uncertainty_ns += more->uncertainty_ns;
}

#endif
