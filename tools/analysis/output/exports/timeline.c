#include "tools/analysis/output/exports/timeline.h"

#include <errno.h>
#include <stdlib.h>

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/platform/system.h"

/* What the timeline shows of a path. If its calls are left out, their time appears in the caller's
 * slice, and so do their waits. */
enum showing { SHOW_NOTHING, SHOW_WAITS, SHOW_CALLS };

struct gathering {
    struct timeline *timeline;
    struct report *report;
    uint8_t *showing;           /* an enum showing for each path */
    struct histogram durations; /* of the calls that could be shown */
    uint64_t min_ns;
    uint32_t levels;
    /* All calls, those on hidden paths, those written. */
    uint64_t timed_calls, hidden_calls, shown_calls;
    bool too_deep, no_memory;
};

const char *timeline_refusal(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].has_timeline || !profile->processes[i].is_summary)
            return NULL;
    if (profile->is_sampled)
        return "a summary of samples has no timeline; export it as pprof, speedscope, folded or "
               "callgrind";
    return "a summary has no timeline; record with TRACE_MODE=events or ring, or export it as "
           "pprof, speedscope, folded or callgrind";
}

/* The report's rows limit the paths only under --top. The report applies --min-time to the total of
 * a path, but a timeline has to apply it to single calls. */
static void choose_paths(struct gathering *gathering)
{
    const struct report *report = gathering->report;
    const struct profile *profile = report->profile;
    uint8_t *showing = gathering->showing;
    for (size_t i = 0; i < report->row_count; i++)
        showing[ROW_AT(report, i)->subject] = SHOW_CALLS;
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        uint64_t timed_calls = path->calls - path->untimed_calls;
        bool chosen = showing[i] == SHOW_CALLS || report->cut_rows == 0;
        bool too_deep = path->depth >= gathering->levels;
        gathering->too_deep |= chosen && too_deep;
        gathering->timed_calls += timed_calls;
        if (chosen && !too_deep) {
            showing[i] = SHOW_CALLS;
            continue;
        }
        bool has_caller = path->parent != PROFILE_NONE && showing[path->parent] != SHOW_NOTHING;
        showing[i] = has_caller ? SHOW_WAITS : SHOW_NOTHING;
        gathering->hidden_calls += timed_calls;
    }
}

/* Gives each span to `take`, until that returns false. A format can report only an errno value, so
 * the real cause of a failure goes into a warning. */
static int read_spans(struct gathering *gathering,
                      bool (*take)(struct gathering *, const struct profile_span *))
{
    struct profile *profile = gathering->report->profile;
    struct event_cursor *cursor = event_cursor_open(profile, NULL, gathering->min_ns);
    for (const struct profile_span *span;
         (span = event_cursor_next(cursor)) && take(gathering, span);)
        continue;
    struct profile_error failure;
    if (event_cursor_close(cursor, &failure))
        return gathering->no_memory ? ENOMEM : 0;
    profile_warn(profile, "%s", failure.message);
    return failure.failure == PROFILE_NO_MEMORY ? ENOMEM : EIO;
}

static bool count_call(struct gathering *gathering, const struct profile_span *span)
{
    if (span->kind == SPAN_CALL && gathering->showing[span->path] == SHOW_CALLS)
        gathering->no_memory = !histogram_add(&gathering->durations, span->inclusive_ns);
    return !gathering->no_memory;
}

/* The histograms of the paths usually give the durations. If one of the traces is a summary, they
 * also count calls that no timeline has, so the events are read instead. */
static int add_up_durations(struct gathering *gathering)
{
    const struct profile *profile = gathering->report->profile;
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].is_summary)
            return read_spans(gathering, count_call);
    for (size_t i = 0; i < profile->path_count; i++)
        if (gathering->showing[i] == SHOW_CALLS &&
            !histogram_merge(&gathering->durations, &PATH_AT(profile, i)->durations))
            return ENOMEM;
    return 0;
}

/* Finds the shortest duration that no more than `limit` calls reach. The result is as exact as a
 * bin of the histogram. */
static int choose_cut_off(struct gathering *gathering, uint64_t limit)
{
    int error = add_up_durations(gathering);
    struct buffer list = {0};
    histogram_list_bins(&gathering->durations, &list);
    const struct histogram_bin *bins = (const void *)list.data;
    uint64_t calls = 0;
    for (size_t i = list.bytes / sizeof *bins; calls <= limit && i-- > 0;) {
        calls += bins[i].count;
        if (calls > limit)
            gathering->min_ns = bins[i].high_ns + 1;
    }
    if (list.failed)
        error = ENOMEM;
    buffer_deinit(&list);
    return error;
}

static bool find_track(struct timeline *timeline, const struct profile_span *span, uint32_t *index)
{
    struct track key = {.thread = span->thread};
    if (span->kind == SPAN_LABELS)
        key.kind = TRACK_LABELS;
    else if (span->kind == SPAN_GAP)
        key.kind = TRACK_GAPS;
    else
        key.stack = span->stack;
    struct track *track = keyed_table_put(&timeline->tracks, (struct span){&key, sizeof key});
    if (!track)
        return false;
    *track = key;
    *index = (uint32_t)(track - (struct track *)keyed_table_item(&timeline->tracks, 0));
    return true;
}

static bool add_slice(struct gathering *gathering, const struct profile_span *span)
{
    struct timeline *timeline = gathering->timeline;
    struct slice slice = {.start_ns = span->start_ns,
                          .end_ns = span->end_ns,
                          .labels = span->labels,
                          .kind = span->kind,
                          .has_start = span->has_start || gathering->report->profile->is_sampled,
                          .has_end = span->has_end};
    if (span->path != PROFILE_NONE) {
        const struct profile_path *path = PATH_AT(gathering->report->profile, span->path);
        if (gathering->showing[span->path] < (span->kind == SPAN_CALL ? SHOW_CALLS : SHOW_WAITS))
            return true;
        slice.function = path->function;
        slice.depth = path->depth + (span->kind != SPAN_CALL);
    }
    if (span->kind == SPAN_CALL) {
        gathering->shown_calls += span->has_start;
        slice.switched_out_ns = span_switched_out_ns(span);
    }
    if (span->values)
        slice.values = (struct span){span->values, call_values_bytes(span->values)};
    if (timeline->tracks.count == 0 || span->start_ns < timeline->start_ns)
        timeline->start_ns = span->start_ns;
    if (span->end_ns > timeline->end_ns)
        timeline->end_ns = span->end_ns;
    gathering->no_memory = !find_track(timeline, span, &slice.track);
    return !gathering->no_memory && nesting_add(&timeline->nesting, &slice);
}

static bool warn_of_short_calls(const struct gathering *gathering)
{
    const struct report *report = gathering->report;
    if (gathering->min_ns == 0)
        return true;
    return profile_warn(report->profile,
                        "the timeline leaves out calls, waits and labels shorter than %s, and "
                        "shows %s of %s calls%s",
                        number_duration(gathering->min_ns).text,
                        number_count(gathering->shown_calls).text,
                        number_count(gathering->timed_calls).text,
                        report->selection.min_time_ns
                            ? ""
                            : ", so that a viewer can load it; narrow it with --from, --to or "
                              "--thread, or set --min-time");
}

static bool warn_of_paths(const struct gathering *gathering)
{
    const struct report *report = gathering->report;
    if (!gathering->too_deep && !report->cut_rows)
        return true;
    struct buffer text = {0};
    append(&text, "the timeline leaves out ");
    put_counted(&text, gathering->hidden_calls, "call", "calls");
    append(&text, " on paths");
    if (report->cut_rows)
        append(&text, gathering->too_deep ? " beyond --top or" : " beyond --top");
    if (gathering->too_deep) {
        append(&text, " deeper than ");
        put_counted(&text, gathering->levels, "level", "levels");
    }
    if (gathering->too_deep && !report->selection.depth)
        append(&text, ", which a viewer may nest wrongly; --depth sets that limit");
    bool warned = profile_warn(report->profile, "%s", terminated(&text)) && !text.failed;
    buffer_deinit(&text);
    return warned;
}

static bool warn_of_the_rest(const struct report *report)
{
    struct profile *profile = report->profile;
    const char *summary = NULL;
    size_t summaries = 0;
    for (size_t i = profile->process_count; i-- > 0;)
        if (profile->processes[i].is_summary) {
            summary = profile->processes[i].file;
            summaries++;
        }
    bool warned = !summary ||
                  profile_warn(profile, "%s%s: the timeline lacks the calls that have only totals",
                               summary, summaries > 1 ? " and others" : "");
    if (report->total.untimed_calls)
        warned &= profile_warn(profile, "the timeline leaves out untimed calls, %s in all",
                               number_count(report->total.untimed_calls).text);
    if (report->selection.running)
        warned &= profile_warn(profile, "--running does not shorten a timeline, which shows each "
                                        "wait inside the call that waited");
    return warned;
}

static int sort(struct timeline *timeline, struct profile *profile)
{
    if (nesting_sort(&timeline->nesting, timeline->tracks.count))
        return 0;
    int error = nesting_error(&timeline->nesting);
    if (error != ENOMEM)
        profile_warn(profile, "cannot keep the timeline in %s: %s; set TMPDIR to another folder",
                     system_temporary_folder(), strerror(error));
    return error;
}

static int gather(struct gathering *gathering, uint64_t call_limit)
{
    choose_paths(gathering);
    int error =
        gathering->report->selection.min_time_given ? 0 : choose_cut_off(gathering, call_limit);
    if (!error)
        error = read_spans(gathering, add_slice);
    if (!error)
        error = sort(gathering->timeline, gathering->report->profile);
    if (error)
        return error;
    bool warned = warn_of_short_calls(gathering) && warn_of_paths(gathering) &&
                  warn_of_the_rest(gathering->report);
    return warned ? 0 : ENOMEM;
}

int timeline_init(struct timeline *timeline, struct report *report, struct timeline_limits limits)
{
    *timeline = (struct timeline){.tracks = KEYED_TABLE_OF(struct track)};
    if (report->profile->load_state)
        timeline->nesting.progress = report->profile->load_state->progress;
    struct gathering gathering = {
        .timeline = timeline,
        .report = report,
        .showing = calloc(report->profile->path_count + 1, sizeof *gathering.showing),
        .min_ns = report->selection.min_time_ns,
        .levels = report->selection.depth ? report->selection.depth : limits.levels,
    };
    int error = gathering.showing ? gather(&gathering, limits.calls) : ENOMEM;
    free(gathering.showing);
    histogram_deinit(&gathering.durations);
    return error;
}

void timeline_deinit(struct timeline *timeline)
{
    nesting_deinit(&timeline->nesting);
    keyed_table_deinit(&timeline->tracks);
}
