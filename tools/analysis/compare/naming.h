/* Names the functions of a comparison, whichever runs they come from. For comparison.c. */
#ifndef TOOLS_ANALYSIS_COMPARE_NAMING_H
#define TOOLS_ANALYSIS_COMPARE_NAMING_H

#include "tools/analysis/compare/measurements.h"

/* A row for each identity with its names, its source and `function`, in an array that the caller
 * frees. The text is the runs' or the arena's. NULL without memory. */
struct comparison_row *name_identities(const struct runs *runs, bool full_names,
                                       struct arena *arena);

#endif
