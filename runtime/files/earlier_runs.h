/* Clears the traces of earlier runs out of a new run's way. For the writer. */
#ifndef RUNTIME_FILES_EARLIER_RUNS_H
#define RUNTIME_FILES_EARLIER_RUNS_H

#include <stdbool.h>

/* Does nothing unless this process is the first of its run in the folder of `plain_path`, which is
 * the name that the others are derived from. Runs that are alive stay, and so does the latest one
 * that crashed, under other names. Snapshots stay too.
 *
 * Returns whether anything that still has the name `wanted_path` may be replaced. */
bool earlier_runs_clear(const char *plain_path, const char *wanted_path);

/* Glances at a few traces, and returns true if they show that this process is not the first of its
 * run, so that earlier_runs_clear would do nothing. */
bool earlier_runs_gave_way(const char *plain_path);

#endif
