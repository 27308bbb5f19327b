/* Applies --include and --exclude to a profile, before any view. For the command line. */
#ifndef TOOLS_ANALYZE_VIEWS_FUNCTION_FILTER_H
#define TOOLS_ANALYZE_VIEWS_FUNCTION_FILTER_H

#include "core/pattern.h"
#include "tools/analyze/symbols/lexicon.h"

struct function_filter {
    struct pattern_list include, exclude;
};

bool function_filter_needs_sources(const struct function_filter *filter);

/* Keeps the functions that `include` matches, or all if it is empty, unless `exclude` matches them.
 * Each pattern that matches nothing becomes a warning. False without memory. */
bool function_filter_apply(struct function_filter *filter, struct lexicon *lexicon);

#endif
