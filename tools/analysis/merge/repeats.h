/* Finds the traces that were given more than once: by name, as a snapshot, or inside a combined
 * summary. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MERGE_REPEATS_H
#define TOOLS_ANALYSIS_MERGE_REPEATS_H

#include "tools/analysis/read/trace_file.h"

/* All zero is ready for use. */
struct repeats {
    struct keyed_table holders;     /* by trace id, or by device and inode */
    struct keyed_table first_parts; /* by trace id: the first file that has any of that trace */
};

enum repeat { REPEAT_NONE, REPEAT_PART, REPEAT_WHOLE, REPEAT_NO_MEMORY };

void repeats_deinit(struct repeats *repeats);

/* Tells how much of a file that was just opened came before, and warns of that. */
enum repeat repeats_check(struct repeats *repeats, const struct trace_file *file,
                          struct profile *profile);

#endif
