/* Gives ids and names to the functions in a live file's slots, as the runtime would have done had
 * it lived, and adds the new ones to the catalog. One thread at a time. */
#ifndef TOOLS_ANALYSIS_RECOVER_LIVE_FUNCTIONS_H
#define TOOLS_ANALYSIS_RECOVER_LIVE_FUNCTIONS_H

#include "core/format/encoder/fused_calls.h"
#include "core/replay/path_tree.h"
#include "tools/analysis/read/live_file.h"

struct live_functions {
    struct catalog *catalog;
    const struct live_file *live;
    const char *trace_path; /* the caller may set this after live_functions_init */
    struct buffer modules;
    struct keyed_table zones; /* by the id of their text */
    struct keyed_table fused; /* of struct fused_calls, likewise */
    struct keyed_table id_of_place, id_of_zone_name;
    /* Addresses at which no function is known to begin, with how often slots have them. */
    struct keyed_table suspect_addresses;
    bool has_code_outside_modules; /* the trace has a function that lies in no module */
    uint64_t last_id;
    bool out_of_memory;
};

/* New functions get ids above all those in the catalog and the tree. The catalog also gets the live
 * file's labels. `live` must stay open until live_functions_deinit. Returns false if the list of
 * modules or of texts is damaged. */
bool live_functions_init(struct live_functions *functions, const struct live_file *live,
                         struct catalog *catalog, const struct path_tree *tree);
void live_functions_deinit(struct live_functions *functions);

/* This is a function_resolver, whose context is a `struct live_functions`. */
uint32_t live_functions_resolve(void *context, uint64_t address);

/* This is a fused_calls_finder with the same context. */
bool live_functions_find_fused(void *context, uint32_t id, struct fused_calls *calls);

/* Call this for the address of each slot, after the address has been resolved. */
void live_functions_count_use(struct live_functions *functions, uint64_t address);

/* Whether some suspect address was in exactly one slot. Damage would hardly produce the same
 * address twice, so one that recurs is taken to be real. */
bool live_functions_suspect_damage(const struct live_functions *functions);

#endif
