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
};

void identities_init(struct identities *identities, struct profile *profile);
void identities_deinit(struct identities *identities);

/* Adds the trace's new functions to the profile. The two tables get the profile's index for each
 * id, as a uint32_t. Returns false without memory. */
bool identities_add_trace(struct identities *identities, const struct catalog *catalog,
                          struct keyed_table *module_of_id, struct keyed_table *function_of_id);

/* Finds or adds a zone, and returns its index, or PROFILE_NONE without memory. The record's texts
 * must be terminated, and live as long as the profile. */
uint32_t identities_add_zone(struct identities *identities, const struct function_record *record);

/* Finds or adds a set of labels, and returns its index, or PROFILE_NONE without memory. `pairs` is
 * as in a labels_record, and must live as long as the profile. The empty set must be added
 * first. */
uint32_t identities_add_labels(struct identities *identities, struct span pairs);

#endif
