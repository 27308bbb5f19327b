#include "tools/analysis/report/report.h"

#include "tools/analysis/report/ranges.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/analysis/model/untimed_calls.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/report/overhead.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/report/ranking.h"
#include "tools/analysis/report/values/usage.h"

enum { NOTABLE_PREEMPTED_NS = 1000000, NOTABLE_PREEMPTED_SHARE = 20 };

bool view_is_ranked(const struct view *view)
{
    return view->shape == SHAPE_CODE || view->shape == SHAPE_EXECUTION ||
           view->shape == SHAPE_TREE || view->shape == SHAPE_LABELS ||
           view->shape == SHAPE_NEIGHBOURS || view->shape == SHAPE_USAGE;
}

uint64_t selected_ns(const struct selection *selection, const struct times *times)
{
    uint64_t ns = selection->raw ? times->raw_ns : times->net_ns;
    if (!selection->running)
        return ns;
    return ns > times->waiting_ns ? ns - times->waiting_ns : 0;
}

const struct times *row_waiting(const struct report *report, const struct row *row)
{
    enum view_shape shape = report->view->shape;
    bool inclusive = shape == SHAPE_TREE || shape == SHAPE_NEIGHBOURS;
    return inclusive ? &row->inclusive : &row->exclusive;
}

bool report_is_much_preempted(const struct report *report)
{
    const struct times *total = &report->total.inclusive;
    uint64_t preempted_ns = total->waiting_parts.preempted;
    return preempted_ns >= NOTABLE_PREEMPTED_NS &&
           preempted_ns > (total->net_ns - total->waiting_ns) / NOTABLE_PREEMPTED_SHARE;
}

/* A call that turned out slow has its time although it counts as untimed. Among few timed calls,
 * that would give a mean far above the truth. */
uint64_t row_mean_ns(const struct row *row, uint64_t ns)
{
    uint64_t calls = row->calls - (row_is_mostly_untimed(row) ? 0 : row->untimed_calls);
    return calls ? (ns + calls / 2) / calls : 0;
}

bool report_make_rows(struct report *report, size_t count)
{
    free(report->rows);
    report->rows = calloc(count + 1, sizeof *report->rows);
    if (!report->rows)
        return false;
    report->row_count = count;
    for (uint32_t i = 0; i < count; i++)
        report->rows[i] = (struct row){.subject = i,
                                       .function = PROFILE_NONE,
                                       .parent = PROFILE_NONE,
                                       .sampled = report->profile->is_sampled};
    return true;
}

const struct row *report_read_row(const struct report *report, size_t index, struct row_copy *copy)
{
    if (!report->view->lists_paths)
        return &report->rows[index];
    uint32_t subject = report->listed ? report->listed[index].path : (uint32_t)index;
    const struct profile_path *path = profile_read_path(report->profile, subject, &copy->path);
    copy->row = (struct row){
        .name = report->symbolizer->entries[path->function].name,
        .subject = subject,
        .function = path->function,
        .parent = report->listed ? report->listed[index].parent : path->parent,
        .depth = path->depth,
        .durations =
            report->selection.percentiles && path->durations.used ? &path->durations : NULL,
        .place = (uint32_t)index,
        .sampled = report->profile->is_sampled,
    };
    row_add_path(&copy->row, report->profile, path, true);
    return &copy->row;
}

const struct row *report_next_row(struct report *report, size_t index, struct row_copy *copy)
{
    if (report->view->next_row)
        return report->view->next_row(report);
    return index < report->row_count ? report_read_row(report, index, copy) : NULL;
}

bool report_refuse(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report->refusal = profile_keep_formatted(report->profile, format, arguments);
    va_end(arguments);
    return false;
}

const struct field *report_fields(const struct report *report, size_t index)
{
    const struct field *const *sets = report->view->fields;
    size_t count = 0;
    while (sets[count])
        count++;
    if (index < count)
        return sets[index];
    if (report->view->has_allocations && report->profile->inclusive_allocations && index == count++)
        return INCLUSIVE_ALLOCATION_FIELDS;
    return index == count && report->selection.percentiles ? PERCENTILE_FIELDS : NULL;
}

const struct row *row_inner_rows(const struct report *report, const struct row *row)
{
    return (const struct row *)report->inner_rows.data + row->subject;
}

static void add_up(struct report *report)
{
    struct row *total = &report->total;
    for (size_t i = 0; i < report->row_count; i++) {
        const struct row *row = ROW_AT(report, i);
        total->calls += row->calls;
        total->untimed_calls += row->untimed_calls;
        total->lower_bound |= row->lower_bound;
        times_add(&total->exclusive, &row->exclusive);
    }
    /* The rows count the doubt about a call twice: for the callee, and for the caller. */
    struct margins whole = {0}, *margins = &total->exclusive.margins;
    for (size_t i = 0; i < report->profile->process_count; i++)
        margins_add(&whole, report->profile->processes[i].totals.margins);
    margins->below_ns = whole.below_ns < margins->below_ns ? whole.below_ns : margins->below_ns;
    margins->above_ns = whole.above_ns < margins->above_ns ? whole.above_ns : margins->above_ns;
    total->inclusive = total->exclusive;
}

static void read_calibration(struct report *report)
{
    const struct profile *profile = report->profile;
    double calls = 0;
    for (size_t i = 0; i < profile->process_count; i++)
        calls += (double)profile->processes[i].totals.calls;
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        double share = calls > 0 ? (double)process->totals.calls / calls : 0;
        report->tells_kernel_time &= process->tells_kernel_time;
        report->has_clock |= process->ticks_per_second > 0;
        report->timed_call_cost_ns += share * (process->inner_cost_ns + process->outer_cost_ns);
        report->untimed_call_cost_ns += share * process->untimed_cost_ns;
    }
}

static bool lacks_wait_kinds(const struct profile *profile)
{
    bool has_waiting = false;
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_totals *totals = &profile->processes[i].totals;
        if (totals->waiting_parts.blocked || totals->waiting_parts.preempted)
            return false;
        has_waiting |= totals->waiting_ns > 0;
    }
    return has_waiting;
}

static bool read_usage(struct report *report)
{
    struct profile *profile = report->profile;
    if (!report->view->has_allocations || !profile->wants_usage)
        return true;
    return (!report->selection.weighs_bytes || report_check_usage(report, RECORDS_ALLOCATIONS)) &&
           report_read_usage(report) &&
           (!profile_records(profile, RECORDS_ALLOCATIONS) || inclusive_allocations(profile));
}

bool report_init(struct report *report, const struct view *view, struct selection selection,
                 struct symbolizer *symbolizer)
{
    /* Single calls have only raw times. */
    selection.raw |= view->needs_cursor && view->shape == SHAPE_CODE;
    if (selection.sort == SORT_DEFAULT)
        selection.sort =
            view->shape == SHAPE_CODE && !view->needs_cursor ? SORT_EXCLUSIVE : SORT_INCLUSIVE;
    selection.percentiles &= view->has_percentiles;
    *report = (struct report){
        .total = {.function = PROFILE_NONE,
                  .parent = PROFILE_NONE,
                  .sampled = symbolizer->profile->is_sampled},
        .lacks_wait_kinds = lacks_wait_kinds(symbolizer->profile),
        .tells_kernel_time = true,
        .view = view,
        .selection = selection,
        .profile = symbolizer->profile,
        .symbolizer = symbolizer,
        .display_names = {.symbolizer = symbolizer, .full_names = selection.full_names},
    };
    read_calibration(report);
    struct overlap overlap;
    if (!profile_widen_overlapping(report->profile, &overlap))
        return false;
    report->slowdown = profile_slowdown(report->profile);
    if (!profile_bound_untimed_calls(report->profile, profile_tiny_ns(report->profile),
                                     &report->untimed) ||
        !profile_bound_unseen_ends(report->profile) || !overhead_warning(report, overlap) ||
        !read_usage(report) || !view->build(report))
        return false;
    if (view->shape != SHAPE_NEIGHBOURS && !view->needs_cursor)
        add_up(report);
    return rank_rows(report) && !symbolizer->failed;
}

void report_deinit(struct report *report)
{
    if (report->view && report->view->finish)
        report->view->finish(report);
    display_names_deinit(&report->display_names);
    free(report->rows);
    free(report->listed);
    buffer_deinit(&report->members);
    buffer_deinit(&report->inner_rows);
    buffer_deinit(&report->facts);
    report_free_durations(report);
    *report = (struct report){0};
}

const uint32_t *row_members(const struct report *report, const struct row *row)
{
    return (const uint32_t *)report->members.data + row->first_member;
}

void row_add_stack(struct report *report, struct row *row, uint32_t path)
{
    const struct profile *profile = report->profile;
    if (path == PROFILE_NONE)
        return;
    row->function = PATH_AT(profile, path)->function;
    row->depth = PATH_AT(profile, path)->depth + 1;
    uint32_t *frames = buffer_reserve(&report->members, row->depth * sizeof *frames);
    if (!frames)
        return;
    for (uint32_t at = path; at != PROFILE_NONE; at = PATH_AT(profile, at)->parent)
        frames[PATH_AT(profile, at)->depth] = PATH_AT(profile, at)->function;
    report->members.bytes += row->depth * sizeof *frames;
}

void report_locate_sources(struct report *report)
{
    for (size_t i = 0; i < report->row_count; i++) {
        uint32_t function = ROW_AT(report, i)->function;
        if (function != PROFILE_NONE)
            symbolizer_locate(report->symbolizer, function);
    }
    const struct row *inner = (const struct row *)report->inner_rows.data;
    for (size_t i = 0; i < report->inner_rows.bytes / sizeof *inner; i++)
        symbolizer_locate(report->symbolizer, inner[i].function);
}

const char *report_warning(const struct report *report, size_t index)
{
    const struct profile *profile = report->profile;
    if (index < profile->warning_count)
        return profile->warnings[index];
    return index == profile->warning_count ? report->overhead_warning : NULL;
}
