/* Decides which functions of different runs and builds are the same. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_MATCHING_H
#define TOOLS_ANALYSIS_COMPARE_MATCHING_H

#include "tools/analysis/compare/run.h"

/* Gives the same identity, from 0 up, to functions that are the same. The first `base_count` runs
 * are the baseline. The name decides. Only where one run has a name twice do the parameters, the
 * module and the source file count, as far as all runs know them; what they cannot tell apart
 * becomes one. False without memory. */
bool match_functions(struct run *runs, size_t count, size_t base_count, uint32_t *identity_count);

/* How much of a signature is left without the compiler's suffix. */
size_t signature_bytes_without_suffix(const struct run_function *function);

#endif
