/* One duration, in each of the ways that it is measured. Records, replay, profiles and reports all
 * hold their times in this struct. Any thread may use it. */
#ifndef CORE_FORMAT_TIMES_H
#define CORE_FORMAT_TIMES_H

#include <stdbool.h>
#include <stdint.h>

/* The parts of some waiting whose kind is known, in the unit of that waiting. They add up to less
 * than all of it if a trace does not give the kinds. */
struct wait_parts {
    uint64_t blocked, preempted;
};

static inline void wait_parts_add(struct wait_parts *sum, struct wait_parts more)
{
    sum->blocked += more.blocked;
    sum->preempted += more.preempted;
}

static inline void wait_parts_subtract(struct wait_parts *sum, struct wait_parts part)
{
    sum->blocked -= part.blocked;
    sum->preempted -= part.preempted;
}

static inline bool wait_parts_fit(struct wait_parts parts, uint64_t waiting)
{
    return parts.blocked <= waiting && parts.preempted <= waiting - parts.blocked;
}

/* Cuts the parts down so that they fit. */
static inline struct wait_parts wait_parts_within(struct wait_parts parts, uint64_t waiting)
{
    uint64_t blocked = parts.blocked < waiting ? parts.blocked : waiting;
    uint64_t rest = waiting - blocked;
    return (struct wait_parts){blocked, parts.preempted < rest ? parts.preempted : rest};
}

/* waiting_ns <= net_ns <= raw_ns. Records store the numbers in this order, and the parts after all
 * their other fields. */
struct times {
    uint64_t raw_ns;         /* as the clock saw it */
    uint64_t net_ns;         /* without stalls and the cost of the hooks */
    uint64_t waiting_ns;     /* the part of the net time in which the thread did not run */
    uint64_t uncertainty_ns; /* how far the net time may be off */
    struct wait_parts waiting_parts;
};

/* A path's inclusive uncertainty follows from its counts of calls, and is not the sum over its
 * callees. Code that builds inclusive times therefore adds only the other members. */
static inline void times_add_without_uncertainty(struct times *sum, const struct times *more)
{
    sum->raw_ns += more->raw_ns;
    sum->net_ns += more->net_ns;
    sum->waiting_ns += more->waiting_ns;
    wait_parts_add(&sum->waiting_parts, more->waiting_parts);
}

static inline void times_add(struct times *sum, const struct times *more)
{
    times_add_without_uncertainty(sum, more);
    sum->uncertainty_ns += more->uncertainty_ns;
}

#endif
