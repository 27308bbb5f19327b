#include "tools/analysis/views/chosen_functions.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/analysis/report/selection/function_filter.h"

static bool describe(struct report *report, const bool *named)
{
    struct profile *profile = report->profile;
    bool *seen = calloc(profile->function_count + 1, sizeof *seen);
    if (!seen)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < profile->path_count; i++) {
        uint32_t function = PATH_AT(profile, i)->function;
        if (named[function] && !seen[function]) {
            seen[function] = true;
            report->total.function = count++ ? PROFILE_NONE : function;
        }
    }
    free(seen);
    struct buffer name = {0};
    if (count > 1)
        append_format(&name, "%zu functions that match ", count);
    append(&name, report->selection.argument);
    report->total.name = symbolizer_keep(report->symbolizer, &name);
    return count || profile_warn(profile, "'%s' is in the trace, but on none of the selected paths",
                                 report->selection.argument);
}

bool *report_choose_functions(struct report *report)
{
    char option[32];
    snprintf(option, sizeof option, "--%s", report->view->name);
    struct pattern_list patterns = {0};
    bool *named = pattern_list_add(&patterns, span_of_text(report->selection.argument))
                      ? functions_named(report->symbolizer, option, &patterns, &report->refusal)
                      : NULL;
    pattern_list_deinit(&patterns);
    if (named && describe(report, named))
        return named;
    free(named);
    return NULL;
}
