/* Decides which modules, functions and labels of different traces are the same, and lists them in
 * the profile. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MERGE_IDENTITY_H
#define TOOLS_ANALYSIS_MERGE_IDENTITY_H

#include "tools/analysis/model/profile.h"
#include "tools/analysis/read/catalog.h"

struct identities {
    struct profile *profile;
    struct keyed_table known; /* over all traces */
    struct buffer key;
    struct keyed_table module_of_id; /* for the current trace */
};

void identities_init(struct identities *identities, struct profile *profile);
void identities_deinit(struct identities *identities);

/* Lists the trace's functions, and stores the index of each as a uint32_t by its id. False without
 * memory. */
bool identities_add_trace(struct identities *identities, const struct catalog *catalog,
                          struct keyed_table *function_of_id);

/* The index of a set of labels, from pairs as in a record, which must last. The empty set must be
 * the first. PROFILE_NONE without memory. */
uint32_t identities_add_labels(struct identities *identities, struct span pairs);

#endif
