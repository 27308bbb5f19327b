/* Adds replayed traces to a profile, one after another, so that equal functions and paths become
 * one. Only the loading thread uses it. */
#ifndef TOOLS_ANALYSIS_MERGE_MERGER_H
#define TOOLS_ANALYSIS_MERGE_MERGER_H

#include "tools/analysis/merge/identity.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/model/path_table.h"

struct merger {
    struct profile *profile; /* it has a load_state */
    struct identities identities;
    struct path_table paths;
    struct keyed_table notes_of_ranks; /* how many ranks have had each text, as a size_t */
};

/* All of these but merger_deinit return false without memory. */

bool merger_init(struct merger *merger, struct profile *profile);
void merger_deinit(struct merger *merger);

/* Call this after ending_settle and open_calls_end, which gives `guessed_ticks`. It uses up the
 * paths of the tally and of the trace's totals. */
bool merger_add(struct merger *merger, struct loaded_trace *trace, struct tally *tally,
                uint64_t guessed_ticks);

/* Gives the profile its paths. Call it once, after the last trace. */
bool merger_finish(struct merger *merger);

#endif
