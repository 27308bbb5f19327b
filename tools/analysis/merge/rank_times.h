/* Works out how the time of each function is spread over the ranks of a job. A profile merges the
 * paths of all processes, and --focus and --exclude change them afterwards. So each rank's own
 * times wait in a spool until the paths are final, and memory does not grow with ranks times paths.
 * One thread at a time may use a profile. */
#ifndef TOOLS_ANALYSIS_MERGE_RANK_TIMES_H
#define TOOLS_ANALYSIS_MERGE_RANK_TIMES_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/model/ranks.h"

struct rank_times;

struct rank_spreads {
    size_t rank_count;
    struct keyed_table spreads; /* struct function_spread by the function's index */
    struct buffer partial_rows; /* struct rank_row, of the ranks that are kept out of the spreads */
};

/* Returns NULL without memory. */
struct rank_times *rank_times_create(void);
void rank_times_destroy(struct rank_times *times);

/* Keeps what a process did on the path that has this row in the path table. With PATH_EMPTY it is a
 * total by function. A failure shows in rank_times_settle. `times` may be NULL, here and below. */
void rank_times_add_path(struct rank_times *times, uint32_t path_row, const struct rank_row *row);
bool rank_times_has_paths(const struct rank_times *times);

/* Adds a spread from a combined summary. Returns false without memory. */
bool rank_times_add_spread(struct rank_times *times, const struct function_spread *spread);

/* Call this once, when the paths are final. For a summary, `keeps_partial_ranks` keeps those ranks
 * out of the spreads of which a later merge may bring more. */
bool rank_times_settle(struct profile *profile, bool keeps_partial_ranks,
                       struct profile_error *error);

/* Returns NULL if the spreads are unknown. rank_times_obstacle then says why. */
const struct rank_spreads *rank_times_spreads(const struct profile *profile);
const char *rank_times_obstacle(const struct profile *profile);

#endif
