/* Gives names to what a live file has only numbers for: functions, zones and labels. It follows the
 * process as that loads and unloads modules. One thread at a time. */
#ifndef TOOLS_CTL_MEASURE_NAMES_H
#define TOOLS_CTL_MEASURE_NAMES_H

#include "tools/analysis/recover/live_functions.h"
#include "tools/ctl/process/target.h"
#include "tools/ctl/sampling/samples.h"

struct names {
    struct target *target;
    struct catalog catalog; /* its modules have paths that lead to their files from here */
    struct live_functions resolver;
    uint64_t modules_digest;
    uint32_t generation; /* rises when an address may have changed its meaning */
    struct keyed_table modules, function_of_address;
    struct buffer frames;     /* in the samples, by the function's id */
    struct profile *recorded; /* for the names in the trace, once a module's file is missed */
    bool has_read_trace;
    bool failed; /* memory has run out at some time */
};

void names_init(struct names *names, struct target *target);
void names_deinit(struct names *names);

/* Takes note of the modules that were loaded or unloaded since the last call. */
void names_update(struct names *names);

/* Returns the id of the function that holds an address. Ids count from 1. */
uint32_t names_function(struct names *names, uint64_t address);

/* Returns the frame of the samples for that function. Call names_forget_samples before using it
 * with other samples. */
uint32_t names_frame(struct names *names, uint64_t address, struct samples *samples);
void names_forget_samples(struct names *names);

/* Returns a set of labels as a labels_record has it. */
struct span names_labels(struct names *names, uint32_t labels_id);

/* Some of the profile's modules cannot be opened by their own path from here, as in a container.
 * This appends a const char * for each, with a name that does lead to it. */
void names_list_files(struct names *names, const struct profile *profile, struct buffer *paths);

#endif
