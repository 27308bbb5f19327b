/* Chooses the functions that matter in an earlier profile, for --hot. */
#ifndef TOOLS_CTL_RUN_HOT_PROFILE_H
#define TOOLS_CTL_RUN_HOT_PROFILE_H

#include "core/base/buffer.h"

/* Appends the value for TRACE_HOT to `keys`, and to `modules` a pattern for each library that holds
 * such a function. Prints its errors. */
bool hot_profile_read(const char *path, struct buffer *keys, struct buffer *modules);

#endif
