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
    uint64_t kernel; /* no waiting, but the part of the running time that the kernel had */
};

static inline void wait_parts_add(struct wait_parts *sum, struct wait_parts more)
{
    sum->blocked += more.blocked;
    sum->preempted += more.preempted;
    sum->kernel += more.kernel;
}

static inline void wait_parts_subtract(struct wait_parts *sum, struct wait_parts part)
{
    sum->blocked -= part.blocked;
    sum->preempted -= part.preempted;
    sum->kernel -= part.kernel;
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
    return (struct wait_parts){blocked, parts.preempted < rest ? parts.preempted : rest,
                               parts.kernel};
}

/* How far below and above a net time the untraced program's time may lie. Those of times that do
 * not overlap add up. */
struct margins {
    uint64_t below_ns, above_ns;
};

static inline void margins_add(struct margins *sum, struct margins more)
{
    sum->below_ns += more.below_ns;
    sum->above_ns += more.above_ns;
}

/* waiting_ns <= net_ns <= raw_ns. records.c relies on the order of the members. */
struct times {
    uint64_t raw_ns;     /* as the clock saw it */
    uint64_t net_ns;     /* without stalls and the cost of the hooks */
    uint64_t waiting_ns; /* the part of the net time in which the thread did not run */
    struct margins margins;
    struct wait_parts waiting_parts;
};

static inline bool times_have_wait_kinds(const struct times *times)
{
    return times->waiting_parts.blocked + times->waiting_parts.preempted >= times->waiting_ns;
}

/* A path's inclusive margins are less than the sum of the exclusive ones below it, because a doubt
 * about the cost of a call is in those of both the callee and the caller. Code that builds
 * inclusive times therefore adds only the other members. */
static inline void times_add_without_margins(struct times *sum, const struct times *more)
{
    sum->raw_ns += more->raw_ns;
    sum->net_ns += more->net_ns;
    sum->waiting_ns += more->waiting_ns;
    wait_parts_add(&sum->waiting_parts, more->waiting_parts);
}

static inline void times_add(struct times *sum, const struct times *more)
{
    times_add_without_margins(sum, more);
    margins_add(&sum->margins, more->margins);
}

/* Cuts margins so that the range ends no lower than the waiting time, and no higher than the raw
 * time. */
static inline struct margins margins_within(struct margins margins, const struct times *times)
{
    uint64_t below_ns = times->net_ns > times->waiting_ns ? times->net_ns - times->waiting_ns : 0;
    uint64_t above_ns = times->raw_ns > times->net_ns ? times->raw_ns - times->net_ns : 0;
    return (struct margins){margins.below_ns < below_ns ? margins.below_ns : below_ns,
                            margins.above_ns < above_ns ? margins.above_ns : above_ns};
}

#endif
