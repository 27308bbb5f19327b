/* Finds the functions that a list of patterns matches, and applies --focus, --include and --exclude
 * to a profile before any view sees it. For views and request/. */
#ifndef TOOLS_ANALYSIS_REPORT_SELECTION_FUNCTION_FILTER_H
#define TOOLS_ANALYSIS_REPORT_SELECTION_FUNCTION_FILTER_H

#include "core/names/pattern.h"
#include "tools/analysis/sources/symbolizer.h"

struct function_filter {
    struct pattern_list focus, include, exclude;
    const char *refusal; /* why applying the filter failed; NULL if memory ran out */
};

bool function_filter_needs_sources(const struct function_filter *filter);

/* If `focus` has patterns, only what happens inside the functions that they match is kept. Of the
 * rest, a function stays if `include` is empty or matches it, and `exclude` does not match it. Each
 * pattern that matches nothing gives a warning. Returns false without memory, or after setting the
 * filter's `refusal`. */
bool function_filter_apply(struct function_filter *filter, struct symbolizer *symbolizer);

/* Returns an array that tells for each function whether the patterns match it. The caller frees it.
 * Returns NULL without memory. It also returns NULL if nothing matches, and then sets `refusal` to
 * a sentence with advice. `option` is the name of the option, for messages. */
bool *functions_named(struct symbolizer *symbolizer, const char *option,
                      struct pattern_list *patterns, const char **refusal);

#endif
