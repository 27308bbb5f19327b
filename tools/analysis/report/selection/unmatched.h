/* Explains patterns that matched no function, and suggests what the user may have meant. For
 * function_filter.c. */
#ifndef TOOLS_ANALYSIS_REPORT_SELECTION_UNMATCHED_H
#define TOOLS_ANALYSIS_REPORT_SELECTION_UNMATCHED_H

#include "core/names/pattern.h"
#include "tools/analysis/sources/symbolizer.h"

/* Warns of each pattern that matched nothing. Call it after every function has been matched against
 * the list. Returns false without memory. */
bool unmatched_warn(struct symbolizer *symbolizer, const char *option,
                    const struct pattern_list *list);

/* Returns an error message for a list in which no pattern matched. The profile owns the text. */
const char *unmatched_describe(struct symbolizer *symbolizer, const char *option,
                               const struct pattern_list *list);

#endif
