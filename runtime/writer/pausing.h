/* Starts and stops recording for the whole process. A thread that is blocked, or busy without
 * making a call, cannot record which calls it has open at those moments, so the writer does it on
 * the thread's behalf. For the writer. */
#ifndef RUNTIME_WRITER_PAUSING_H
#define RUNTIME_WRITER_PAUSING_H

#include "runtime/writer/writer.h"

/* Call it once the trace is open. A trace may begin paused. */
void pausing_open(struct writer *writer);

/* Both return false if they changed nothing. Recording stops by itself after `duration_ns`, unless
 * that is 0. */
bool pausing_start(struct writer *writer, uint64_t duration_ns);
bool pausing_stop(struct writer *writer);

/* Adds the frames of a record that the writer has just prepared to the trace. */
void pausing_adopt_thread(struct writer *writer, struct thread *thread);

/* An open capture holds the hooks on even while recording is paused. Call this after the number of
 * such holds has changed. */
void pausing_follow_holds(struct writer *writer);

/* Stops recording when its time is up, and patches out the hooks that a dormant process no longer
 * needs. Returns when recording is due to stop, or UINT64_MAX. */
uint64_t pausing_check_timers(struct writer *writer, uint64_t now_ns);

#endif
