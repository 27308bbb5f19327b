/* Writes what has been recorded so far as a trace of its own, while the program runs on. For the
 * writer. Results as in os.h. */
#ifndef RUNTIME_WRITER_SNAPSHOT_H
#define RUNTIME_WRITER_SNAPSHOT_H

#include <stdint.h>

/* The file appears under its name only when it is whole. */
int snapshot_write(const char *path, const char *reason);

/* Beside the trace. It stores the N of the name. */
int snapshot_write_numbered(const char *reason, uint64_t *number);

void snapshot_if_triggered(void);

#endif
