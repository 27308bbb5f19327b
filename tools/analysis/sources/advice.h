/* The wording of the warnings for a module that lacks names or lines. Each tells why, and what to
 * do about it with the tools of the module's system. Only symbolizer.c calls it. */
#ifndef TOOLS_ANALYSIS_SOURCES_ADVICE_H
#define TOOLS_ANALYSIS_SOURCES_ADVICE_H

#include "tools/analysis/sources/debug_info/source_lines.h"

/* Returns the rest of a sentence that starts with the module's path, and that explains why its
 * functions show as offsets. */
const char *advice_on_offsets(const struct profile_module *module, enum binary_status status);

/* These return the reason that follows "no files and lines for MODULE:". The first is for a file
 * that was not found, and the second for one that could not be read. */
const char *advice_on_binary(const struct profile_module *module, enum binary_status status);
const char *advice_on_reading(const struct profile_module *module, enum source_status status);

#endif
