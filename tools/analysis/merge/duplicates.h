/* Finds the traces that were given more than once: by name, as a snapshot, or inside a combined
 * summary. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MERGE_DUPLICATES_H
#define TOOLS_ANALYSIS_MERGE_DUPLICATES_H

#include "tools/analysis/read/trace_file.h"

/* All zero is ready for use. */
struct duplicates {
    struct keyed_table holders;     /* by trace id, or by device and inode */
    struct keyed_table first_parts; /* by trace id: the first file that has any of that trace */
};

/* DUPLICATE_PART is a combined summary of which only some traces came before. */
enum duplicate { DUPLICATE_NONE, DUPLICATE_PART, DUPLICATE_WHOLE, DUPLICATE_NO_MEMORY };

void duplicates_deinit(struct duplicates *duplicates);

/* Tells how much of a file that was just opened has been given before, and adds a warning about
 * that to the profile. */
enum duplicate duplicates_check(struct duplicates *duplicates, const struct trace_file *file,
                                struct profile *profile);

#endif
