/* Finds the traces that other processes of the same runs wrote beside the loaded ones, so that a
 * report can say what it leaves out. One thread at a time may use a profile. */
#ifndef TOOLS_ANALYSIS_MERGE_SIBLINGS_H
#define TOOLS_ANALYSIS_MERGE_SIBLINGS_H

#include "tools/analysis/model/profile.h"

/* Stores the names of those that were not loaded, sorted. They last as long as the profile. A rank
 * that has such a trace is marked as partial. The traces of ranks of which nothing was loaded are
 * named only `with_other_ranks`. Returns false without memory. */
bool profile_find_siblings(struct profile *profile, bool with_other_ranks, const char ***names,
                           size_t *count);

#endif
