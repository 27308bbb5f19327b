/* Cuts what a process records into consecutive intervals, and gives an exact profile of each. For
 * `trace-ctl top`, one thread at a time. */
#ifndef TOOLS_CTL_MEASURE_INTERVALS_H
#define TOOLS_CTL_MEASURE_INTERVALS_H

#include "tools/ctl/measure/difference.h"
#include "tools/ctl/measure/excerpt.h"

struct intervals {
    struct excerpt excerpt;
    uint64_t timeout_ns; /* how long to wait for the process to answer */
    enum live_mode mode; /* the process's mode when the current interval began */
    uint64_t start_ns;   /* when the current interval began, on the monotonic clock */
    struct earlier_totals earlier_totals;
};

void intervals_init(struct intervals *intervals, struct target *target, uint64_t timeout_ns);
void intervals_deinit(struct intervals *intervals);

/* Starts an interval now. On failure, this call and the next set the target's `problem`. */
bool intervals_begin(struct intervals *intervals);

/* Ends the current interval, starts the next, and returns the profile of the one that ended, or
 * NULL on failure. The target must still be in the same mode. */
struct profile *intervals_next(struct intervals *intervals);

#endif
