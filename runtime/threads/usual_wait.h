/* Spares a server the system call that reads its CPU clock on most wake-ups. A thread that has
 * blocked in the same function many times in a row, and has hardly run in any of those gaps, is
 * taken to have done so again. Every few gaps the clock is still read, and that gap makes up for
 * the error in the others. For the thread itself. */
#ifndef RUNTIME_THREADS_USUAL_WAIT_H
#define RUNTIME_THREADS_USUAL_WAIT_H

#include "runtime/threads/wait_kinds.h"

/* All zero is a thread without such a habit. */
struct usual_wait {
    uint64_t function;
    uint64_t ran_ticks; /* the mean in one gap */
    uint64_t end_ticks; /* of the last gap that was assumed */
    uint32_t streak;    /* of gaps that were read, and alike */
    uint32_t assumed;   /* gaps since the last reading */
    uint32_t mistakes;
};

/* How long the thread is taken to have been blocked in a gap, or 0 if the clock has to be read. */
uint64_t usual_wait_assume(struct usual_wait *usual, uint64_t function, uint64_t start_ticks,
                           uint64_t end_ticks);

/* Learns from a gap for which the clock was read. */
void usual_wait_learn(struct usual_wait *usual, struct waiting_gap gap, bool was_blocked);

#endif
