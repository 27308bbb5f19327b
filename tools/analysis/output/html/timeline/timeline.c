#include "tools/analysis/output/html/timeline/timeline.h"

#include "tools/analysis/model/failure.h"

enum { MAX_LANES = 20000, MAX_STRETCHES = 200000 };

static const char *why_no_events(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].is_summary)
            return "A summary has totals only";
    return profile->is_sampled ? "No samples were taken" : "No calls were recorded";
}

static bool add_slice(void *context, const struct slice *slice)
{
    struct page_timeline *timeline = context;
    return step_grid_add(&timeline->grid, slice) && lanes_add_slice(&timeline->lanes, slice);
}

static bool read_events(struct page_timeline *timeline, struct profile *profile,
                        struct profile_error *error)
{
    struct slicing slicing = {timeline->grid.steps, &timeline->grid.nodes, add_slice,
                              .context = timeline};
    struct event_cursor *cursor = event_cursor_open_timeline(profile, &slicing);
    bool has_memory = true;
    for (const struct profile_span *span; has_memory && (span = event_cursor_next(cursor));) {
        if (span->kind == SPAN_CALL)
            has_memory = kept_calls_add(&timeline->calls, span);
        else if (span->kind == SPAN_GAP)
            has_memory = lanes_add_gap(&timeline->lanes, span);
    }
    bool is_read = event_cursor_close(cursor, error);
    return is_read && (has_memory || profile_fail(error, PROFILE_NO_MEMORY, "out of memory"));
}

bool page_timeline_init(struct page_timeline *timeline, struct report *report)
{
    struct profile *profile = report->profile;
    *timeline = (struct page_timeline){0};
    if (!step_grid_init(&timeline->grid, report) ||
        !lanes_init(&timeline->lanes, &timeline->grid) ||
        !kept_calls_init(&timeline->calls, profile))
        return false;
    if (!report->has_clock) {
        timeline->absence = "The trace has no times";
        return true;
    }
    struct profile_error error;
    if (!read_events(timeline, profile, &error) ||
        !lock_waits_read(&timeline->calls.locks, profile, &error)) {
        timeline->absence = "The trace could not be read a second time";
        return error.failure != PROFILE_NO_MEMORY &&
               profile_warn(profile, "the report has no timeline: %s", error.message);
    }
    if (!timeline->grid.cells.bytes)
        timeline->absence = why_no_events(profile);
    return true;
}

void page_timeline_deinit(struct page_timeline *timeline)
{
    kept_calls_deinit(&timeline->calls);
    lanes_deinit(&timeline->lanes);
    step_grid_deinit(&timeline->grid);
}

void put_timeline_steps(struct page_data *data, struct page_timeline *timeline, unsigned halvings)
{
    if (timeline->absence) {
        data_text(data, "noTimeline", timeline->absence);
        return;
    }
    data_open(data, "timeline", "{");
    put_step_grid(data, &timeline->grid, (size_t)MAX_CELLS >> halvings);
    put_lanes(data, &timeline->lanes, (size_t)MAX_LANES >> halvings,
              (size_t)MAX_STRETCHES >> halvings);
}

void put_timeline_calls(struct page_data *data, struct page_timeline *timeline, unsigned halvings)
{
    if (timeline->absence)
        return;
    put_drawn_calls(data, &timeline->calls, (size_t)MAX_DRAWN_CALLS >> halvings);
    data_close(data, "}");
}
