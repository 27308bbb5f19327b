/* A snapshot is a trace file of its own with what has been recorded so far, written while the
 * program runs on. For the writer. Functions that return an int give 0 or an error of os.h. */
#ifndef RUNTIME_WRITER_SNAPSHOT_H
#define RUNTIME_WRITER_SNAPSHOT_H

#include "runtime/writer/writer.h"

/* The file appears under its name only when it is whole. */
int snapshot_write(struct writer *writer, const char *path, const char *reason);

/* Writes NAME.<pid>.snapshot-N.trc beside the trace, and sets `*number` to N. */
int snapshot_write_numbered(struct writer *writer, const char *reason, uint64_t *number);

/* Writes a numbered snapshot if a trigger has fired, and tells the user. */
void snapshot_if_triggered(struct writer *writer);

#endif
