#include "tools/analysis/output/html/timeline.h"

#include "tools/analysis/cursor/event_cursor.h"

static const char *why_no_spans(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].is_summary)
            return "A summary has totals only";
    return profile->is_sampled ? "No samples were taken" : "No timed calls were recorded";
}

bool page_timeline_init(struct page_timeline *timeline, struct report *report)
{
    struct profile *profile = report->profile;
    *timeline = (struct page_timeline){0};
    if (!report->has_clock) {
        timeline->absence = "The trace has no times";
        return true;
    }
    if (!time_grid_init(&timeline->grid, report, profile->window_from_ns, profile->window_to_ns) ||
        !lanes_init(&timeline->lanes, profile, &timeline->grid.buckets))
        return false;

    struct event_cursor *cursor = event_cursor_open(profile, NULL, 0);
    bool found_spans = false;
    for (const struct profile_span *span; (span = event_cursor_next(cursor));) {
        found_spans = true;
        time_grid_add(&timeline->grid, span);
        lanes_add(&timeline->lanes, span);
    }
    struct profile_error error;
    if (!event_cursor_close(cursor, &error)) {
        timeline->absence = "The trace could not be read a second time";
        return error.failure != PROFILE_NO_MEMORY &&
               profile_warn(profile, "the report has no timeline: %s", error.message);
    }
    if (found_spans)
        time_grid_finish(&timeline->grid);
    else
        timeline->absence = why_no_spans(profile);
    return true;
}

void page_timeline_deinit(struct page_timeline *timeline)
{
    lanes_deinit(&timeline->lanes);
    time_grid_deinit(&timeline->grid);
}

void put_timeline(struct page_data *data, struct page_timeline *timeline, size_t cell_limit,
                  size_t call_limit)
{
    if (timeline->absence) {
        data_text(data, "noTimeline", timeline->absence);
        return;
    }
    data_open(data, "timeline", "{");
    put_time_grid(data, &timeline->grid, cell_limit);
    put_lanes(data, &timeline->lanes, call_limit);
    data_close(data, "}");
}
