/* Turns the names that a user gave into a list of files. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_INPUTS_H
#define TOOLS_ANALYSIS_READ_INPUTS_H

#include "tools/analysis/model/profile.h"
#include "tools/analysis/read/trace_file.h"

struct input {
    const char *name;
    bool is_from_folder;
    bool has_only_parts; /* a summary of a selection, which comes last and so yields to the whole */
    size_t combined_count; /* the processes in it, if it is a combined summary */
    size_t place;          /* as it was named */
    const char *job;       /* or NULL */
    uint64_t run_id;
    uint64_t start_wall_ns; /* known for a job */
};

/* Appends a struct input for each. The largest combined summaries come first, since a trace can be
 * left out whole but cannot be taken out of one.
 *
 * A folder stands for its traces, but for those of earlier runs that nobody has asked to merge: the
 * one that was kept after a crash, snapshots that have outlived their run, and all jobs but the
 * latest. The profile gets a warning of those. */
bool inputs_list(const char *const *names, size_t name_count, struct profile *profile,
                 struct buffer *inputs, struct profile_error *error);

/* 0 if a pipe leaves it unknown. */
uint64_t inputs_total_bytes(const struct input *inputs, size_t count);

#endif
