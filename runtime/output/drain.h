/* Moves events from the threads' rings into the trace, with the records that describe them. For the
 * writer. After a failure everything here does nothing. */
#ifndef RUNTIME_OUTPUT_DRAIN_H
#define RUNTIME_OUTPUT_DRAIN_H

#include <stdbool.h>
#include <stdint.h>

/* Opens the trace and the live file. `run_id` is that of the parent of a forked child, or 0, and
 * becomes this run's. */
bool drain_open(uint64_t *run_id);

/* Serves the threads that have asked. */
void drain_queued(void);

/* Takes all events so far, and releases the threads that have gone. */
void drain_all(void);

/* Looks at the threads that give no events: those that run no instrumented code, and those that
 * wait. */
void drain_survey_threads(void);

/* Takes all events so far and ends the trace. `caller` is the OS id of the thread that is running
 * the exit handlers. It may be called again, for that thread's later events. */
void drain_finish(uint64_t caller);

#endif
