#include "tools/analyze/analysis.h"

#include <string.h>
#include <unistd.h>

#include "tools/analysis/merge/load.h"
#include "tools/analysis/merge/siblings.h"
#include "tools/analyze/destination.h"
#include "tools/analyze/messages.h"
#include "tools/analyze/terminal.h"
#include "tools/platform/clock.h"

enum { NAMED_SIBLINGS = 3, TICK_SLACK_NS = 1000, SLOWEST_CALLS = 10, SLOWEST_CALLS_IN_TABLE = 5 };

static void show_progress(void *progress, uint64_t read_bytes, uint64_t total_bytes)
{
    progress_update(progress, now_ns(), read_bytes, total_bytes);
}

static struct profile *load(const struct request *request, const char *const *files, size_t count)
{
    struct progress progress;
    progress_init(&progress, STDERR_FILENO, now_ns());
    struct profile_options options = {
        .progress = show_progress,
        .progress_context = &progress,
        .selection = request->events,
        .durations = request->needs_durations || request->format->needs_durations ||
                     (request->selection.percentiles && request->view->has_percentiles),
        .labels_apart = request->format->needs_labels || request->view->needs_labels,
        .for_cursor = request->format->needs_cursor || request->view->needs_cursor,
    };
    struct profile_error error;
    struct profile *profile = profile_load(files, count, &options, &error);
    progress_erase(&progress);
    if (!profile)
        print_error("%s", error.message);
    return profile;
}

static bool point_out_siblings(struct profile *profile)
{
    const char **names;
    size_t count;
    if (!profile_find_siblings(profile, &names, &count))
        return false;
    if (count == 0)
        return true;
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

/* The runtime leaves a note if it was paused from start to end. */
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

/* Only a whole trace, recorded throughout, proves that the program made no instrumented call. */
static bool explain_no_events(const struct request *request, struct profile *profile)
{
    if (profile->path_count)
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
                        "link with -ltrace, and check TRACE_INCLUDE and TRACE_EXCLUDE");
}

static bool point_out_late_moment(struct profile_moment at, struct profile *profile)
{
    uint64_t end_ns = profile->window_to_ns;
    if (at.kind == MOMENT_SINCE_1970)
        end_ns += profile_start_wall_ns(profile);
    /* The window ends at a tick, which may lie a little before the moment. */
    return at.kind == MOMENT_NONE || at.kind == MOMENT_BEFORE_END ||
           at.ns <= end_ns + TICK_SLACK_NS ||
           profile_warn(profile, "--at lies after the end, so these are the stacks at the end");
}

bool point_out_lack_of_calls(const struct selection *selection, struct profile *profile)
{
    bool sorts_by_calls = selection->sort == SORT_CALLS || selection->sort == SORT_MEAN;
    return !profile->is_sampled || !(sorts_by_calls || selection->percentiles) ||
           profile_warn(profile, "a sampled profile has no calls, and so %s",
                        sorts_by_calls ? "--sort cannot go by their number or mean"
                                       : "no percentiles");
}

bool print_refusal(const char *reason)
{
    return reason ? print_error("%s", reason) : print_no_memory();
}

bool analysis_init(struct analysis *analysis, struct request *request, const char *const *files,
                   size_t file_count)
{
    struct profile *profile = load(request, files, file_count);
    *analysis = (struct analysis){.profile = profile};
    if (!profile || !destination_check(request, profile))
        return false;
    const char *refusal = request->format->refusal ? request->format->refusal(profile) : NULL;
    if (refusal)
        return print_error("%s", refusal);

    struct symbolizer *symbolizer = &analysis->symbolizer;
    struct symbol_paths paths = {request->symbol_paths, request->symbol_path_count};
    bool ready = symbolizer_init(symbolizer, profile, paths);
    symbolizer->source_maps = request->source_maps;
    symbolizer->source_map_count = request->source_map_count;
    symbolizer->needs_sources =
        request->view->needs_sources || function_filter_needs_sources(&request->filter);
    ready = ready && explain_no_events(request, profile) && point_out_siblings(profile) &&
            point_out_late_moment(request->at, profile) &&
            point_out_lack_of_calls(&request->selection, profile);
    bool had_paths = profile->path_count;
    if (!ready || !function_filter_apply(&request->filter, symbolizer)) {
        print_refusal(request->filter.refusal);
        print_warnings(profile);
        return false;
    }
    return !had_paths || profile->path_count || !request->filter.focus.count ||
           profile_warn(profile, "no selected call lies inside a function of --focus") ||
           print_no_memory();
}

void analysis_deinit(struct analysis *analysis)
{
    if (!analysis->profile)
        return;
    symbolizer_deinit(&analysis->symbolizer);
    profile_destroy(analysis->profile);
    analysis->profile = NULL;
}

struct selection selection_to_show(const struct request *request)
{
    struct selection selection = request->selection;
    if (request->format->for_people && view_is_ranked(request->view) && !request->top_given)
        selection.top = screen_of(request->output_path ? -1 : STDOUT_FILENO).table_rows;
    if (request->view->shape == SHAPE_CALLS && !request->top_given)
        selection.top = request->format->for_people ? SLOWEST_CALLS_IN_TABLE : SLOWEST_CALLS;
    return selection;
}

static bool write_report(const struct request *request, struct report *report)
{
    if (request->output_path)
        return destination_write(request->output_path, request->format, report);
    int error = format_write(request->format, report, stdout, screen_of(STDOUT_FILENO).style);
    return !error || print_error("cannot write the report: %s", strerror(error));
}

void print_warnings(const struct profile *profile)
{
    for (size_t i = 0; i < profile->warning_count; i++)
        print_warning(profile->warnings[i]);
}

bool deliver_report(const struct request *request, struct report *report, bool is_made)
{
    bool written = is_made ? write_report(request, report) : print_refusal(report->refusal);
    print_warnings(report->profile);
    if (report->overhead_warning && !request->format->for_people)
        print_warning(report->overhead_warning);
    report_deinit(report);
    return written;
}

bool show_view(const struct request *request, const struct view *view,
               struct symbolizer *symbolizer)
{
    struct report report;
    bool is_made = report_init(&report, view, selection_to_show(request), symbolizer);
    return deliver_report(request, &report, is_made);
}

enum exit_status check_strictly(const struct request *request, const struct profile *profile)
{
    if (!request->strict || profile->complete)
        return STATUS_REPORTED;
    print_error("data is missing, which --strict does not allow");
    return STATUS_CHECK_FAILED;
}

enum exit_status analyze(struct request *request)
{
    struct analysis analysis;
    enum exit_status status = STATUS_NO_REPORT;
    if (analysis_init(&analysis, request, request->files, request->file_count) &&
        show_view(request, request->view, &analysis.symbolizer))
        status = check_strictly(request, analysis.profile);
    analysis_deinit(&analysis);
    return messages_lacked_memory() ? STATUS_NO_REPORT : status;
}
