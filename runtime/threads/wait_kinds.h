/* Divides a thread's waits into blocked and preempted time, by the system's counts of its switches.
 * For the thread itself, except where a comment says otherwise.
 *
 * The call that gives the counts cannot replace the reading of the CPU clock, because its CPU time
 * lags by up to a timer tick. To spare a server a second call as it wakes up, the thread remembers
 * the functions in which it has blocked, and takes their next waits as blocked without asking. */
#ifndef RUNTIME_THREADS_WAIT_KINDS_H
#define RUNTIME_THREADS_WAIT_KINDS_H

#include "core/format/times.h"
#include "runtime/platform/os.h"

enum { BLOCKING_FUNCTIONS = 16 };

/* All zero is a thread whose counts are unknown. */
struct wait_kinds {
    struct os_switches switches; /* at the last reading */
    bool has_switches;
    uint32_t unasked_waits; /* since that reading */
    uint32_t waits_to_ask;  /* after a wait was wrongly taken as blocked */
    uint32_t learned;       /* how many functions were ever put into `blocking` */
    uint64_t blocking[BLOCKING_FUNCTIONS];
};

/* A stretch between two events, with the address of the function on top of the stack. */
struct waiting_gap {
    uint64_t function, ran_ticks, waited_ticks;
};

/* Reads the counts, so that the switches so far are not blamed on the next wait. */
void wait_kinds_restart(struct wait_kinds *kinds);

/* Divides the wait that has just ended. Both parts are 0 if the system does not tell. */
struct wait_parts wait_kinds_divide(struct wait_kinds *kinds, struct waiting_gap gap);

/* The writer's last reading of a thread's counts. It is slow to take, and holds until the thread's
 * CPU time moves. */
struct seen_switches {
    uint64_t cpu_ns;
    struct os_switches switches;
};

/* Like wait_kinds_divide, for the writer, about a thread that is still in its gap. */
struct wait_parts wait_kinds_divide_open(const struct wait_kinds *kinds, struct seen_switches *seen,
                                         uint64_t thread_id, struct waiting_gap gap);

#endif
