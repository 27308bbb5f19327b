/* Lists the traces in a directory. Any thread. */
#ifndef TOOLS_ANALYSIS_READ_FOLDER_H
#define TOOLS_ANALYSIS_READ_FOLDER_H

#include "tools/analysis/base/arena.h"

#define TRACE_SUFFIX ".trc"

/* Appends a const char * for each regular file that ends in `suffix`, in natural order. But
 * snapshots come last, latest first, since only the first file of each trace counts. Each starts
 * with `folder`, which is empty for the current one. Returns 0 or an errno value. */
int folder_list(const char *folder, const char *suffix, struct arena *arena, struct buffer *paths);

#endif
