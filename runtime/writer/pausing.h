/* Starts and stops recording for the whole process. Threads that are blocked, or busy without a
 * call, cannot say where they stand at those moments, so this does it for them. For the writer. */
#ifndef RUNTIME_WRITER_PAUSING_H
#define RUNTIME_WRITER_PAUSING_H

#include <stdbool.h>
#include <stdint.h>

/* Once the trace is open. */
void pausing_open(void);

/* Both return false if that was so already. A duration of 0 is until further notice. */
bool pausing_start(uint64_t duration_ns);
bool pausing_stop(void);

/* After a change in the holds of captures. */
void pausing_follow_holds(void);

/* Now and then. Returns when it next has something to do, or UINT64_MAX. */
uint64_t pausing_tend(uint64_t now_ns);

#endif
