/* A further pass over a trace that is in a profile already. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MERGE_REREADING_H
#define TOOLS_ANALYSIS_MERGE_REREADING_H

#include "tools/analysis/merge/origin.h"

/* False unless the profile was loaded for that. */
bool rereading_is_possible(const struct profile *profile, struct profile_error *error);

/* Replays what the filter takes into a new tally, up to the end of the open calls. `timer` may be
 * NULL. A listener that stops it shows as a lack of memory. */
bool rereading_run(struct source *source, const struct filter *filter, struct call_timer *timer,
                   struct tally *tally, struct profile_error *error);

#endif
