/* The writer thread: when it wakes, and what it does then. For the program's threads, with signals
 * blocked. */
#ifndef RUNTIME_WRITER_WRITER_H
#define RUNTIME_WRITER_WRITER_H

#include <stdbool.h>

/* Returns once the trace is open, or has failed. */
bool writer_start(void);

/* Returns once the trace is whole. */
void writer_finish(void);

#endif
