/* Finds the functions that patterns name, and applies --focus, --include and --exclude to a profile
 * before any view. For views and the command line. */
#ifndef TOOLS_ANALYSIS_REPORT_FUNCTION_FILTER_H
#define TOOLS_ANALYSIS_REPORT_FUNCTION_FILTER_H

#include "core/names/pattern.h"
#include "tools/analysis/sources/symbolizer.h"

struct function_filter {
    struct pattern_list focus, include, exclude;
    const char *refusal; /* why it could not be applied, unless memory ran out */
};

bool function_filter_needs_sources(const struct function_filter *filter);

/* Keeps what happens inside the functions that `focus` matches, if it is not empty. Of that it
 * keeps the functions that `include` matches, or all if it is empty, unless `exclude` matches them.
 * Each pattern that matches nothing becomes a warning. False without memory, or with a refusal. */
bool function_filter_apply(struct function_filter *filter, struct symbolizer *symbolizer);

/* For each function whether the option's patterns match it, in an array that the caller frees. NULL
 * without memory, and if they match none, for which `refusal` then has a sentence with advice. */
bool *functions_named(struct symbolizer *symbolizer, const char *option,
                      struct pattern_list *patterns, const char **refusal);

#endif
