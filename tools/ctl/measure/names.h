/* Gives names to what a live file has only numbers for: functions, zones and labels. It follows the
 * process as that loads and unloads modules. One thread at a time. */
#ifndef TOOLS_CTL_MEASURE_NAMES_H
#define TOOLS_CTL_MEASURE_NAMES_H

#include "tools/analysis/recover/live_functions.h"
#include "tools/ctl/process/target.h"

struct names {
    struct target *target;
    struct catalog catalog; /* its modules have paths that lead to their files from here */
    struct live_functions resolver;
    uint64_t modules_digest;
    uint32_t generation; /* rises when an address may have changed its meaning */
    struct keyed_table modules, function_of_address;
    struct profile *recorded; /* for the names in the trace, once a module's file is missed */
    bool has_read_trace;
    bool failed; /* memory ran out. It sticks */
};

void names_init(struct names *names, struct target *target);
void names_deinit(struct names *names);

/* Takes note of modules that came and went. */
void names_update(struct names *names);

/* An id from 1, which is the same for all addresses of one function. */
uint32_t names_function(struct names *names, uint64_t address);

/* The id of what stands for frames from before the hooks were armed. */
uint32_t names_missing_frames(struct names *names);

/* These append to a profile, whose text then lasts no longer than `names`. They return the new
 * index. A module is added along with its first function, unless `profile` has it already. */
uint32_t names_add_function(struct names *names, uint32_t id, struct profile *profile);
uint32_t names_add_labels(struct names *names, uint32_t labels_id, struct profile *profile);

/* Appends a const char * for each of the profile's modules whose own path does not lead to it. */
void names_list_files(struct names *names, const struct profile *profile, struct buffer *paths);

#endif
