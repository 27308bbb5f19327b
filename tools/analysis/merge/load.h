/* Loads traces into a profile. This is where every analysis starts. One thread calls it, and it
 * starts and joins workers of its own. */
#ifndef TOOLS_ANALYSIS_MERGE_LOAD_H
#define TOOLS_ANALYSIS_MERGE_LOAD_H

#include "tools/analysis/model/profile.h"

/* Reads and merges traces. A name is a file, a pipe, "-" for standard input, or a directory, which
 * stands for its *.trc files. A damaged trace gives warnings, and is no failure. Returns NULL on
 * failure. `options` may be NULL. */
struct profile *profile_load(const char *const *names, size_t name_count,
                             const struct profile_options *options, struct profile_error *error);

#endif
