/* A hold makes the calling thread, or every thread, put all its calls into its ring buffer, and
 * keeps the writer running, so that a capture sees those calls. That goes even for a process that
 * is paused or dormant, or has TRACE_BACKLOG=drop or TRACE_MODE=off. A hold does not change what
 * goes into the trace. Holds nest, and end with their thread's record or with a fork. For the
 * program's threads. */
#ifndef RUNTIME_API_HOLDS_H
#define RUNTIME_API_HOLDS_H

#include "runtime/threads/threads.h"

/* False if recording has failed or ended. */
bool hold_take(bool all_threads);
void hold_release(bool all_threads);

/* Releases one hold of the given thread, which need not be the caller. For the writer too. */
void hold_release_thread(struct thread *thread);

#endif
