/* The threads that existed when the hooks of a dormant process were last armed. Such a thread may
 * be inside calls that no hook saw, whereas a later thread's stack is known from its root. */
#ifndef RUNTIME_THREADS_EARLIER_THREADS_H
#define RUNTIME_THREADS_EARLIER_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* For the writer, just before it arms the hooks. */
void earlier_threads_note(void);

/* With signals blocked. True for every thread if they could not be listed. */
bool earlier_threads_include(uint64_t os_id);

/* For a thread that is just starting, and may have been given the id of an earlier one. */
void earlier_threads_exclude_caller(void);

#endif
