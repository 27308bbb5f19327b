/* Decides which functions of different runs and builds are the same function. One thread at a
 * time. */
#ifndef TOOLS_ANALYSIS_COMPARE_MATCHING_H
#define TOOLS_ANALYSIS_COMPARE_MATCHING_H

#include "tools/analysis/compare/run.h"

/* Sets the `identity` of every function in every run to a number from 0 up, which is equal for
 * functions that are the same. The first `base_count` runs are the baseline. Normally the name
 * decides. If one run has a name twice, then the parameters, the module and the source file count
 * too, as far as all runs know them. Functions that are still alike get one identity. Returns false
 * without memory. */
bool match_functions(struct run *runs, size_t count, size_t base_count, uint32_t *identity_count);

/* Returns the length of the signature without a suffix that the compiler added, such as
 * ".part.0". */
size_t signature_bytes_without_suffix(const struct run_function *function);

#endif
