/* Changes the paths of a profile as --exclude and --focus ask: it takes functions off them, or
 * keeps only what happens inside some functions. One thread at a time may use a profile. */
#ifndef TOOLS_ANALYSIS_MERGE_RESHAPE_H
#define TOOLS_ANALYSIS_MERGE_RESHAPE_H

#include "tools/analysis/model/profile.h"

/* Takes the functions with removed[index] set off all paths, as if they had not been instrumented.
 * Their time stays with the caller, their callees attach to that caller, and equal paths merge. The
 * exclusive time of a removed root has no caller to go to, so it leaves the paths. The totals of
 * threads and processes stay as recorded. Returns false without memory, and the paths are then
 * gone. */
bool profile_remove_functions(struct profile *profile, const bool *removed);

/* In a sampled trace, source lines are frames. This moves them from the paths of a profile that has
 * just been loaded to its `lines`. Returns false without memory. */
bool profile_separate_lines(struct profile *profile);

/* Keeps only what happens inside the functions with focused[index] set. The outermost such frame of
 * each path becomes a root, and equal paths merge. Functions lose their `folded` figures, because
 * it is unknown on which paths those arose. In all else it is like profile_remove_functions. */
bool profile_focus(struct profile *profile, const bool *focused);

#endif
