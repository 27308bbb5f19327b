/* Moves events from the threads' ring buffers into the store. For the writer. After a failure
 * everything here does nothing. */
#ifndef RUNTIME_WRITER_DRAIN_H
#define RUNTIME_WRITER_DRAIN_H

#include "runtime/threads/threads.h"

/* As store_open. */
bool drain_open(void);

/* Serves the threads that have asked. */
void drain_queued(void);

/* Takes all events so far, and releases the threads that have gone. */
void drain_all(void);

/* While it is muted, slots move the threads' streams and feed captures, but go no further. */
void drain_mute(bool is_muted);

/* These add to a thread's stream, and need drain_flush. */
void drain_thread(struct thread *thread);
void drain_add_slots(struct thread *thread, const uint64_t *slots, uint32_t count);
void drain_add_idle(struct thread *thread, struct idle_stretch idle);
void drain_report_dropped(struct thread *thread);
void drain_flush(void);

/* Looks at the threads that give no events: those that run no instrumented code, and those that
 * wait. */
void drain_survey_threads(void);

/* Takes all events so far and ends the trace. `caller` is the OS id of the thread that is running
 * the exit handlers. It may be called again, for that thread's later events. */
void drain_finish(uint64_t caller);

/* Neither failed nor finished. */
bool drain_is_open(void);

#endif
