/* Ends the trace: takes the last events, accounts for the time of the threads that still run, and
 * writes the closing records. For the writer. */
#ifndef RUNTIME_WRITER_FINISH_H
#define RUNTIME_WRITER_FINISH_H

#include "runtime/writer/writer.h"

/* `caller` is the OS id of the thread that is running the exit handlers, or 0. The function may be
 * called again, and then adds only that thread's later events. */
void finish_trace(struct writer *writer, uint64_t caller);

#endif
