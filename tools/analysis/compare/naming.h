/* Gives each function of a comparison its name, its source and a unique label, whichever runs it
 * occurs in. For comparison.c. */
#ifndef TOOLS_ANALYSIS_COMPARE_NAMING_H
#define TOOLS_ANALYSIS_COMPARE_NAMING_H

#include "tools/analysis/compare/measurements.h"

/* Returns an array with a row for each identity, in which the names, the source and `function` are
 * set. The caller frees the array. Its text belongs to the runs or to the arena. Returns NULL
 * without memory. */
struct comparison_row *name_identities(const struct runs *runs, bool full_names,
                                       struct arena *arena);

#endif
