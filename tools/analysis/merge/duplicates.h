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

/* The file in which a trace came first. */
struct trace_holder {
    const char *name;
    bool is_combined;
};

/* How many of the traces in a file have come before. */
struct repeats {
    size_t repeated, all;
    struct trace_holder holder; /* where one of the repeated traces came first */
    const char *other_part;     /* a file with another selection of one of the traces, or NULL */
};

void duplicates_deinit(struct duplicates *duplicates);

/* Call this for each trace that has just been opened. Both return false without memory. */
bool duplicates_find(struct duplicates *duplicates, const struct trace_file *file,
                     struct repeats *count);

/* A file whose traces are all repeated is to be left out, and the warning says so. */
bool duplicates_warn(const struct repeats *count, const char *name, struct profile *profile);

#endif
