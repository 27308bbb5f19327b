/* The writer thread: when it wakes, and what it does then. For the program's threads, with signals
 * blocked. */
#ifndef RUNTIME_OUTPUT_WRITER_H
#define RUNTIME_OUTPUT_WRITER_H

#include "core/encoder.h"

/* Returns once the trace is open, or has failed. `local` is the one thread-local object that
 * `measure_costs` uses. */
bool writer_start(const void *local, struct hook_costs (*measure_costs)(void));

/* Returns once the trace is whole. */
void writer_finish(void);

#endif
