/* A deferred wait is a slot that calls a whole gap waiting, because the thread has put off reading
 * its CPU clock. record/gaps.c says when. Whoever reads that clock first, the thread or the writer,
 * takes the gap's running time out of the slot. That has to happen before the slot is encoded. */
#ifndef RUNTIME_THREADS_DEFERRED_WAIT_H
#define RUNTIME_THREADS_DEFERRED_WAIT_H

#include <stdatomic.h>
#include <stdbool.h>

#include "core/format/format.h"

struct thread;

struct deferred_wait {
    _Atomic uint64_t gap_ticks; /* 0 if there is none */
    _Atomic uint32_t position;
};

/* For the thread itself, once it has stored the slot. False if a signal handler has read the CPU
 * clock since `thread->cpu_read_ticks` was `read_ticks`. */
bool deferred_wait_begin(struct thread *thread, uint32_t position, uint64_t gap_ticks,
                         uint64_t read_ticks);

/* How long the thread has run in the gap, given a reading of its CPU clock. If it has also waited
 * since the gap, the result is too low by that much. */
uint64_t deferred_wait_ran_ticks(const struct thread *thread, uint64_t now_ticks, uint64_t cpu_ns);

/* Corrects the slot, unless that has been done. */
void deferred_wait_correct(struct thread *thread, uint64_t ran_ticks, enum wait_kind kind);

/* Reads the clock and corrects the slot, if there is one that has not been encoded yet. For the
 * thread and the writer. */
void deferred_wait_settle(struct thread *thread);

#endif
