#include "tools/analysis/views/single_calls/single_calls.h"

bool explain_summaries(struct report *report, bool was_found)
{
    struct profile *profile = report->profile;
    const struct profile_process *first = NULL;
    size_t count = 0;
    for (size_t i = profile->process_count; i-- > 0;) {
        if (profile->processes[i].is_summary || profile->processes[i].is_sampled) {
            first = &profile->processes[i];
            count++;
        }
        was_found |= report->view->next_row && profile->processes[i].has_timeline &&
                     !profile->processes[i].is_sampled;
    }
    if (!first)
        return true;
    const char *view = report->view->name;
    if (was_found || count < profile->process_count)
        return profile_warn(profile, "%s%s: --%s cannot see the calls that have only totals",
                            first->file, count > 1 ? " and others" : "", view);
    bool has_percentiles = report->view->shape == SHAPE_CALLS && !first->is_sampled;
    return report_refuse(report,
                         "%s is a %s, which has no single calls for --%s; %srecord with "
                         "TRACE_MODE=events or ring",
                         first->file, first->is_sampled ? "sampled profile" : "summary", view,
                         has_percentiles ? "try --percentiles, or " : "");
}
