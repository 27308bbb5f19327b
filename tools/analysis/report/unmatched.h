/* Warns of patterns that matched no function, with what the user may have meant. For views. */
#ifndef TOOLS_ANALYSIS_REPORT_UNMATCHED_H
#define TOOLS_ANALYSIS_REPORT_UNMATCHED_H

#include "core/names/pattern.h"
#include "tools/analysis/sources/symbolizer.h"

/* Call it once every function has been matched against the list. False without memory. */
bool unmatched_warn(struct symbolizer *symbolizer, const char *option,
                    const struct pattern_list *list);

/* Why a list none of whose patterns matched is of no use, in text that the profile keeps. */
const char *unmatched_describe(struct symbolizer *symbolizer, const char *option,
                               const struct pattern_list *list);

#endif
