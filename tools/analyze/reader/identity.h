/* Decides which modules and functions of different traces are the same, and lists them in the
 * profile. One thread at a time. */
#ifndef TOOLS_ANALYZE_READER_IDENTITY_H
#define TOOLS_ANALYZE_READER_IDENTITY_H

#include "tools/analyze/reader/catalog.h"
#include "tools/analyze/reader/profile.h"

struct identities {
    struct profile *profile;
    struct keyed_table known; /* over all traces */
    struct buffer key;
    struct keyed_table module_of_id, function_of_id; /* for the current trace */
};

void identities_init(struct identities *identities, struct profile *profile);
void identities_deinit(struct identities *identities);

/* Makes this the current trace. False without memory. */
bool identities_add_trace(struct identities *identities, const struct catalog *catalog);

/* The index of a function that the current trace's catalog has. */
uint32_t identities_function(const struct identities *identities, uint32_t id);

#endif
