/* Why a module lacks names or lines, and what to do about it with the tools of its system. For
 * symbolizer.c only. */
#ifndef TOOLS_ANALYSIS_SOURCES_ADVICE_H
#define TOOLS_ANALYSIS_SOURCES_ADVICE_H

#include "tools/analysis/sources/debug_info/source_lines.h"

/* The rest of a sentence that starts with the module's path. */
const char *advice_on_offsets(const struct profile_module *module, enum binary_status status);

/* Each gives the reason for "no files and lines". */
const char *advice_on_binary(const struct profile_module *module, enum binary_status status);
const char *advice_on_reading(const struct profile_module *module, enum source_status status);

#endif
