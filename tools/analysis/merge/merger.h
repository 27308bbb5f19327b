/* Adds replayed traces to a profile, one after another. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MERGE_MERGER_H
#define TOOLS_ANALYSIS_MERGE_MERGER_H

#include "tools/analysis/merge/identity.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/model/path_table.h"

struct merger {
    struct profile *profile; /* it has an origin */
    struct identities identities;
    struct path_table paths;
};

/* All but merger_deinit return false without memory. */

bool merger_init(struct merger *merger, struct profile *profile);
void merger_deinit(struct merger *merger);

/* For a source that is settled. It uses up the paths of the tally and of the totals.
 * `guessed_ticks` are as open_calls_end gave them. */
bool merger_add(struct merger *merger, struct loaded_trace *trace, struct tally *tally,
                uint64_t guessed_ticks);

/* Gives the profile its paths. */
bool merger_finish(struct merger *merger);

#endif
