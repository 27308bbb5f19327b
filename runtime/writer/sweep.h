/* The writer's rounds over all threads, which reach also those that never ask for a drain. For the
 * writer. They do nothing once the trace has failed or ended. */
#ifndef RUNTIME_WRITER_SWEEP_H
#define RUNTIME_WRITER_SWEEP_H

#include "runtime/writer/writer.h"

/* A sweep stores all events so far, and releases the records of the threads that have gone. */
void sweep_threads(struct writer *writer);

/* The same, except that it leaves out the threads that are busy encoding their own slots. */
void sweep_regularly(struct writer *writer);

/* A scan reads the CPU clocks of the threads that give no events: untraced threads, and traced ones
 * that have long been quiet. It also takes the readings of accounting.h. */
void sweep_scan_silent_threads(struct writer *writer);

#endif
