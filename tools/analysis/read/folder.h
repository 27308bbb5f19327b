/* Lists the traces in a directory. Any thread. */
#ifndef TOOLS_ANALYSIS_READ_FOLDER_H
#define TOOLS_ANALYSIS_READ_FOLDER_H

#include "tools/analysis/base/arena.h"

#define TRACE_SUFFIX ".trc"

/* Appends a const char * for each regular file whose name ends in `suffix`, in natural order.
 * Snapshots come last, with the latest first, because only the first file of each trace counts.
 * Each path starts with `folder`, which is empty for the current directory. Returns 0 or an errno
 * value. */
int folder_list(const char *folder, const char *suffix, struct arena *arena, struct buffer *paths);

#endif
