/* Turns the names that a user gave into a list of files. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_INPUTS_H
#define TOOLS_ANALYSIS_READ_INPUTS_H

#include "tools/analysis/model/profile.h"
#include "tools/analysis/read/trace_file.h"

struct input {
    const char *name;
    bool is_from_folder;
    /* It is a summary of a selection. Such a file comes last, so that it is left out if the whole
     * trace is also given. */
    bool has_only_parts;
    size_t combined_count; /* the processes in it, if it is a combined summary */
    size_t place;          /* its place among the names that were given */
    const char *job;       /* or NULL */
    uint64_t run_id;
    uint64_t start_wall_ns; /* known only if it has a job */
};

/* Appends a struct input for each file. The largest combined summaries come first, because a trace
 * that comes again can be left out whole, but cannot be taken out of a combined summary.
 *
 * A folder stands for the traces in it, except those of earlier runs that nobody has asked to
 * merge: the trace that was kept after a crash, snapshots that have outlived their run, and all
 * jobs but the latest. The profile gets a warning about those. */
bool inputs_list(const char *const *names, size_t name_count, struct profile *profile,
                 struct buffer *inputs, struct profile_error *error);

/* Returns 0 if a pipe leaves the size unknown. */
uint64_t inputs_total_bytes(const struct input *inputs, size_t count);

#endif
