#include "tools/analysis/request/analysis.h"

#include <string.h>

#include "tools/analysis/merge/load.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/merge/rank_times.h"
#include "tools/analysis/merge/siblings.h"
#include "tools/analysis/request/overwrite.h"
#include "tools/analysis/views/views.h"

enum { NAMED_SIBLINGS = 3, TICK_SLACK_NS = 1000 };

/* A saved report has allocations, so that it can be the baseline of a rule. */
static bool needs_usage(const struct request *request)
{
    const struct format *format = request->format;
    return request->needs_usage || format->needs_usage || request->selection.weighs_bytes ||
           request->view->shape == SHAPE_USAGE ||
           (request->view->has_allocations && !format->for_people && !format->is_export);
}

static bool is_merge(const struct request *request)
{
    return request->format == &FORMAT_SUMMARY;
}

static bool chooses_functions(const struct function_filter *filter)
{
    return filter->focus.count || filter->include.count || filter->exclude.count;
}

static bool needs_durations_by_path(const struct request *request)
{
    const struct format *format = request->format;
    return request->filter.focus.count || request->baseline_count || request->rule_count ||
           (format->is_export ? !format->needs_timeline : request->view != &VIEW_BY_FUNCTION);
}

static struct profile *load(const struct request *request, const char *const *files, size_t count,
                            struct request_error *error)
{
    struct profile_options options = {
        .workers = request->jobs,
        .progress = request->progress,
        .selection = request->events,
        .durations = request->needs_durations || request->format->needs_durations ||
                     (request->selection.percentiles && request->view->has_percentiles),
        .durations_by_function = !needs_durations_by_path(request),
        .labels_apart = request->format->needs_labels || request->view->needs_labels,
        .for_cursor = request->format->needs_cursor || request->view->needs_cursor,
        .for_timeline = request->format->needs_timeline && !chooses_functions(&request->filter) &&
                        !request->conditions.list.bytes,
        .for_usage = needs_usage(request),
        .for_spreads = request->view->needs_spreads || is_merge(request),
        .outside_apart = is_merge(request) && !chooses_functions(&request->filter),
        .only_for_steps = request->view->shape == SHAPE_SEQUENCE && request->format->for_people,
    };
    struct profile_error failure;
    struct profile *profile = profile_load(files, count, &options, &failure);
    if (!profile)
        request_fail(error, "%s", failure.message);
    return profile;
}

static bool point_out_missing_ranks(struct profile *profile)
{
    struct buffer text = {0};
    bool ok = ranks_describe_missing(profile, &text) &&
              (!text.bytes || profile_warn(profile, "%s", terminated(&text))) && !text.failed;
    buffer_deinit(&text);
    return ok;
}

/* A merge of some ranks is one step of many, so it is no news that others exist. */
static bool point_out_siblings(const struct request *request, struct profile *profile)
{
    const char **names;
    size_t count;
    if (!profile_find_siblings(profile, !is_merge(request), &names, &count))
        return false;
    if (count == 0)
        return is_merge(request) || point_out_missing_ranks(profile);
    struct buffer list = {0};
    for (size_t i = 0; i < count && i < NAMED_SIBLINGS; i++)
        append_format(&list, "%s%s", i ? ", " : "", names[i]);
    if (count > NAMED_SIBLINGS)
        append_format(&list, " and %zu more", count - NAMED_SIBLINGS);
    bool warned = profile_warn(profile,
                               "the same run also wrote %s; to merge traces, name them all or "
                               "their directory",
                               terminated(&list));
    warned &= !list.failed;
    buffer_deinit(&list);
    return warned;
}

static bool selects_events(const struct profile_selection *events)
{
    return events->from.kind != MOMENT_NONE || events->to.kind != MOMENT_NONE ||
           events->thread_count || events->label_count;
}

/* Whether something other than missing hooks explains an empty profile. A runtime that was paused
 * from start to end leaves a note, which has become a warning. */
static bool has_other_reason_for_no_calls(const struct profile *profile)
{
    for (size_t i = 0; i < profile->warning_count; i++)
        if (strcasestr(profile->warnings[i], "paused"))
            return true;
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].first_event_ns || profile->processes[i].ended == ENDED_RUNNING)
            return true;
    return !profile->complete;
}

/* Warns if the profile has no calls, with the likely reason. Advice on compiling is given only for
 * a complete trace that recorded all the time, because only that proves that no call had hooks. */
static bool explain_no_events(const struct request *request, struct profile *profile)
{
    if (profile->path_count || profile->load_state->lacks_paths)
        return true;
    if (selects_events(&request->events))
        return profile_warn(profile, "no call is among the selected events; --info tells when the "
                                     "trace starts and how long it lasts");
    if (profile->is_sampled)
        return profile_warn(profile, "no sample found a thread in instrumented code");
    if (profile->ended == ENDED_RUNNING)
        return profile_warn(profile, "no calls have been recorded yet; if the process is paused or "
                                     "dormant, `trace-ctl start` begins recording");
    return has_other_reason_for_no_calls(profile) ||
           profile_warn(profile,
                        "no calls were recorded; compile the code with -finstrument-functions and "
                        "link with -ltrace, or use trace-ctl run, and check TRACE_INCLUDE and "
                        "TRACE_EXCLUDE");
}

static bool point_out_late_moment(struct profile_moment at, struct profile *profile)
{
    uint64_t end_ns = profile->window_to_ns;
    if (at.kind == MOMENT_SINCE_1970)
        end_ns += profile_start_wall_ns(profile);
    /* The window ends at a tick of the trace's clock, which may lie a little before the moment. */
    return at.kind == MOMENT_NONE || at.kind == MOMENT_BEFORE_END ||
           at.ns <= end_ns + TICK_SLACK_NS ||
           profile_warn(profile, "--at lies after the end, so these are the stacks at the end");
}

bool analysis_init(struct analysis *analysis, struct request *request, const char *const *files,
                   size_t file_count, struct request_error *error)
{
    struct profile *profile = load(request, files, file_count, error);
    *analysis = (struct analysis){.profile = profile};
    if (!profile || !output_is_harmless(request, profile, error))
        return false;
    const char *refusal = request->format->refusal ? request->format->refusal(profile) : NULL;
    if (refusal)
        return request_fail(error, "%s", refusal);

    struct symbol_paths paths = {request->symbol_paths, request->symbol_path_count};
    if (!request_start_symbolizer(request, &analysis->symbolizer, profile, paths) ||
        !explain_no_events(request, profile) || !point_out_siblings(request, profile) ||
        !point_out_late_moment(request->at, profile))
        return request_fail_for_memory(error);
    refusal = conditions_apply(&request->conditions, &analysis->symbolizer);
    if (refusal)
        return request_fail(error, "%s", refusal);
    struct profile_error failure;
    return request_narrow_profile(request, &analysis->symbolizer, error) &&
           (rank_times_settle(profile, is_merge(request), &failure) ||
            request_fail(error, "%s", failure.message));
}

void analysis_deinit(struct analysis *analysis)
{
    if (!analysis->profile)
        return;
    symbolizer_deinit(&analysis->symbolizer);
    profile_destroy(analysis->profile);
    analysis->profile = NULL;
}
