/* Fills in the profile_error that a caller of the reader gets. Any thread may call these. */
#ifndef TOOLS_ANALYSIS_MODEL_FAILURE_H
#define TOOLS_ANALYSIS_MODEL_FAILURE_H

#include "tools/analysis/model/profile.h"

/* Both always return false, so that the caller can return their result. */
__attribute__((format(printf, 3, 4))) bool
profile_fail(struct profile_error *error, enum profile_failure failure, const char *format, ...);
bool profile_fail_for_memory(struct profile_error *error, const char *name);

#endif
