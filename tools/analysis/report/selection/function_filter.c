#include "tools/analysis/report/selection/function_filter.h"

#include <stdlib.h>

#include "tools/analysis/merge/reshape.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/report/selection/unmatched.h"

bool function_filter_needs_sources(const struct function_filter *filter)
{
    return pattern_list_has_kind(&filter->focus, PATTERN_FILE) ||
           pattern_list_has_kind(&filter->include, PATTERN_FILE) ||
           pattern_list_has_kind(&filter->exclude, PATTERN_FILE);
}

static struct pattern_subject subject_of(struct symbolizer *symbolizer, uint32_t function,
                                         bool with_file)
{
    const struct profile *profile = symbolizer->profile;
    uint32_t module = profile->functions[function].module;
    return (struct pattern_subject){
        .name = span_of_text(symbolizer->entries[function].name),
        .symbol = span_of_text(symbolizer->entries[function].symbol),
        .module = span_of_text(module == PROFILE_NONE ? NULL : profile->modules[module].path),
        .file = span_of_text(with_file ? symbolizer_locate(symbolizer, function)->file : NULL),
    };
}

bool *functions_named(struct symbolizer *symbolizer, const char *option,
                      struct pattern_list *patterns, const char **refusal)
{
    bool *named = calloc(symbolizer->profile->function_count + 1, sizeof *named);
    if (!named)
        return NULL;
    bool with_file = pattern_list_has_kind(patterns, PATTERN_FILE), any = false;
    symbolizer->needs_sources |= with_file;
    for (uint32_t i = 0; i < symbolizer->profile->function_count; i++) {
        struct pattern_subject subject = subject_of(symbolizer, i, with_file);
        any |= named[i] = pattern_list_match(patterns, &subject);
    }
    if (any && unmatched_warn(symbolizer, option, patterns))
        return named;
    if (!any)
        *refusal = unmatched_describe(symbolizer, option, patterns);
    free(named);
    return NULL;
}

static bool apply_focus(struct function_filter *filter, struct symbolizer *symbolizer)
{
    bool *focused = functions_named(symbolizer, "--focus", &filter->focus, &filter->refusal);
    bool applied = focused && profile_focus(symbolizer->profile, focused);
    free(focused);
    return applied;
}

static bool apply_removal(struct function_filter *filter, struct symbolizer *symbolizer)
{
    struct profile *profile = symbolizer->profile;
    bool *removed = calloc(profile->function_count + 1, sizeof *removed);
    if (!removed)
        return false;
    bool with_file = function_filter_needs_sources(filter);
    for (uint32_t i = 0; i < profile->function_count; i++) {
        struct pattern_subject subject = subject_of(symbolizer, i, with_file);
        bool included = !filter->include.count || pattern_list_match(&filter->include, &subject);
        removed[i] = pattern_list_match(&filter->exclude, &subject) || !included;
    }
    bool applied = profile_remove_functions(profile, removed) &&
                   unmatched_warn(symbolizer, "--include", &filter->include) &&
                   unmatched_warn(symbolizer, "--exclude", &filter->exclude);
    free(removed);
    return applied;
}

bool function_filter_apply(struct function_filter *filter, struct symbolizer *symbolizer)
{
    bool focuses = filter->focus.count, removes = filter->include.count || filter->exclude.count;
    if ((focuses || removes) && any_path_folded(symbolizer->profile) &&
        !profile_warn(symbolizer->profile,
                      "a summary folded some paths and lost their callers, so %s cannot be exact",
                      focuses ? "--focus" : "--include and --exclude"))
        return false;
    return (!focuses || apply_focus(filter, symbolizer)) &&
           (!removes || apply_removal(filter, symbolizer));
}
