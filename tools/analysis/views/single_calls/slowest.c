/* --slowest: one row for each of the longest single calls of the chosen functions. A row's members
 * are the call's stack. Its inner rows show what made the call slow, and come from contrast.c. */
#include <stdlib.h>

#include "tools/analysis/base/arena.h"
#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/report/selection/moment.h"
#include "tools/analysis/report/values/lock_holders.h"
#include "tools/analysis/report/values/value_fields.h"
#include "tools/analysis/views/chosen_functions.h"
#include "tools/analysis/views/single_calls/contrast.h"
#include "tools/analysis/views/single_calls/single_calls.h"
#include "tools/analysis/views/views.h"

enum call_part {
    PART_DURATION,
    PART_RUNNING,
    PART_START,
    PART_END,
    PART_START_NS,
    PART_END_NS,
    PART_START_WALL_NS,
    PART_CUT,
    PART_THREAD,
    PART_TID,
    PART_PID,
    PART_LABELS,
    PART_CAUSE,
    PART_INSIDE_CUT,
    PART_LOCK_WAITING,
};

enum typical_part { TYPICAL_CALLS, TYPICAL_INCLUSIVE, TYPICAL_EXCLUSIVE };

struct ranked_call {
    uint64_t ns; /* its duration, or under --running its running time */
    struct profile_span span;
};

/* The longest calls so far. Once the list is full it is a heap, whose top is the call to drop
 * next. */
struct shortlist {
    struct buffer spans;
    size_t limit;
};

/* Sorts the longest call first. Among equally long calls, the earliest comes first. */
static int compare_calls(const void *left, const void *right)
{
    const struct ranked_call *first = left, *second = right;
    if (first->ns != second->ns)
        return first->ns > second->ns ? -1 : 1;
    const struct profile_span *a = &first->span, *b = &second->span;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->path > b->path) - (a->path < b->path);
}

static void sift_down(struct ranked_call *heap, size_t count, size_t place)
{
    struct ranked_call moving = heap[place];
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && compare_calls(&heap[child + 1], &heap[child]) > 0;
        if (compare_calls(&heap[child], &moving) <= 0)
            break;
        heap[place] = heap[child];
    }
    heap[place] = moving;
}

static void consider(struct shortlist *list, struct ranked_call *call, struct event_cursor *cursor)
{
    bool was_full = list->spans.bytes / sizeof *call == list->limit;
    struct ranked_call *heap = (struct ranked_call *)list->spans.data;
    if (was_full && compare_calls(call, &heap[0]) >= 0)
        return;
    if (call->span.values) {
        call->span.values = call_values_copy(call->span.values);
        list->spans.failed |= !call->span.values;
    }
    if (!was_full)
        buffer_put(&list->spans, call, sizeof *call);
    heap = (struct ranked_call *)list->spans.data;
    size_t count = list->spans.bytes / sizeof *call;
    if (count < list->limit)
        return;
    if (!was_full) {
        for (size_t i = count / 2; i-- > 0;)
            sift_down(heap, count, i);
    } else {
        free((void *)heap[0].span.values);
        heap[0] = *call;
        sift_down(heap, count, 0);
    }
    event_cursor_raise_min_ns(cursor, heap[0].ns);
}

static bool find_calls(struct report *report, const bool *named, struct shortlist *list)
{
    struct event_cursor *cursor =
        event_cursor_open(report->profile, named, report->selection.min_time_ns);
    for (const struct profile_span *span;
         !list->spans.failed && (span = event_cursor_next(cursor));) {
        uint64_t ns = report->selection.running ? span->running_ns : span->inclusive_ns;
        if (span->kind == SPAN_CALL && ns >= report->selection.min_time_ns)
            consider(list, &(struct ranked_call){ns, *span}, cursor);
    }
    struct profile_error error;
    if (!event_cursor_close(cursor, &error))
        return report_refuse(report, "%s", error.message);
    if (list->spans.bytes)
        qsort(list->spans.data, list->spans.bytes / sizeof(struct ranked_call),
              sizeof(struct ranked_call), compare_calls);
    return !list->spans.failed;
}

static bool add_up_calls(struct report *report, const bool *named, size_t found)
{
    struct profile *profile = report->profile;
    for (size_t i = 0; i < profile->path_count; i++)
        if (named[PATH_AT(profile, i)->function])
            row_add_path(&report->total, profile, PATH_AT(profile, i), false);
    uint64_t timed_calls = report->total.calls - report->total.untimed_calls;
    size_t left_out = timed_calls > found ? timed_calls - found : 0;
    if (profile->load_state->takes_call)
        return true;
    if (found == report->selection.top && found)
        report->cut_rows = left_out;
    else if (report->selection.min_time_ns)
        report->filtered_rows = left_out;
    return !(report->total.untimed_calls || report->total.lower_bound) ||
           profile_warn(profile,
                        "TRACE_TINY left some calls of '%s' untimed, and --slowest may "
                        "miss those",
                        report->selection.argument);
}

static bool add_rows(struct report *report, const struct ranked_call *calls, size_t count)
{
    const struct profile *profile = report->profile;
    uint32_t *path_ends = find_subtree_ends(profile);
    bool added = path_ends && report_make_rows(report, count);
    for (size_t i = 0; added && i < count; i++) {
        struct row *row = &report->rows[i];
        row->subject = (uint32_t)(report->inner_rows.bytes / sizeof *row);
        added = contrast_add(report, path_ends, &calls[i].span);
        if (!added)
            break;
        *row = *row_inner_rows(report, row);
        row->inner_count = (uint32_t)(report->inner_rows.bytes / sizeof *row) - row->subject;
        row->first_member = (uint32_t)(report->members.bytes / sizeof(uint32_t));
        row_add_stack(report, row, calls[i].span.path);
        const struct call_values *values = calls[i].span.values;
        if (!values)
            continue;
        void *copy = arena_allocate(profile->arena, call_values_bytes(values));
        row->values = copy ? memcpy(copy, values, call_values_bytes(values)) : NULL;
        added = copy != NULL;
    }
    free(path_ends);
    return added && !report->members.failed;
}

static const struct profile_span *call_of(const struct report *report, const struct row *row)
{
    return &row_call_facts(report, row)->span;
}

static bool build(struct report *report)
{
    bool *named = report_choose_functions(report);
    struct shortlist list = {.limit = report->selection.top ? report->selection.top : SIZE_MAX};
    bool built = named && find_calls(report, named, &list);
    size_t count = list.spans.bytes / sizeof(struct ranked_call);
    built = built && explain_summaries(report, count > 0) && add_up_calls(report, named, count) &&
            add_rows(report, (const struct ranked_call *)list.spans.data, count) &&
            report_find_lock_waits(report, call_of);
    for (size_t i = 0; i < count; i++)
        free((void *)((const struct ranked_call *)list.spans.data)[i].span.values);
    buffer_deinit(&list.spans);
    free(named);
    return built;
}

static struct value moment_value(struct report *report, uint64_t since_start_ns)
{
    struct buffer text = {0};
    moment_put(&text, report->profile, since_start_ns);
    return value_text(symbolizer_keep(report->symbolizer, &text));
}

static struct value get_part(struct report *report, const struct row *row, size_t part)
{
    const struct profile *profile = report->profile;
    const struct call_facts *facts = row_call_facts(report, row);
    const struct profile_span *span = &facts->span;
    const struct profile_thread *thread = &profile->threads[span->thread];
    switch (part) {
    case PART_DURATION:
        return value_integer(span->inclusive_ns);
    case PART_RUNNING:
        return value_integer(span->running_ns);
    case PART_START:
    case PART_END:
        return moment_value(report, part == PART_START ? span->start_ns : span->end_ns);
    case PART_START_NS:
    case PART_END_NS:
        return value_integer(part == PART_START_NS ? span->start_ns : span->end_ns);
    case PART_START_WALL_NS:
        return profile_start_wall_ns(profile)
                   ? value_integer(profile_start_wall_ns(profile) + span->start_ns)
                   : value_text(NULL);
    case PART_CUT:
        return value_boolean(!span->has_start || !span->has_end);
    case PART_THREAD:
        return value_text(thread->name);
    case PART_TID:
        return value_unless_zero(thread->os_id);
    case PART_PID:
        return value_unless_zero(profile->processes[thread->process].pid);
    case PART_LABELS:
        return value_list(profile->labels[span->labels].count);
    case PART_LOCK_WAITING:
        return row->usage ? value_integer(row->usage->ns) : value_text(NULL);
    case PART_CAUSE:
        return value_text(row_inner_rows(report, row)[facts->cause - row->subject].name);
    default:
        return value_boolean(facts->is_cut_short);
    }
}

static struct value get_label(struct report *report, const struct row *row, size_t index)
{
    const struct profile_labels *labels =
        &report->profile->labels[row_call_facts(report, row)->span.labels];
    struct buffer text = {0};
    append_format(&text, "%s=%s", labels->keys[index], labels->values[index]);
    return value_text(symbolizer_keep(report->symbolizer, &text));
}

static struct value get_typical(struct report *report, const struct row *row, size_t part)
{
    const struct typical *typical = &row_call_facts(report, row)->typical;
    if (!typical->known)
        return value_text(NULL);
    if (part == TYPICAL_CALLS)
        return (struct value){VALUE_REAL, .real = typical->calls};
    return value_integer(part == TYPICAL_INCLUSIVE ? typical->inclusive_ns : typical->exclusive_ns);
}

/* Gives the number of an inner row, or of its parent, among the inner rows of its call. Numbers
 * start at 1. */
static struct value get_place(struct report *report, const struct row *row, size_t of_parent)
{
    const struct row *rows = (const struct row *)report->inner_rows.data, *root = row;
    while (root->parent != PROFILE_NONE)
        root = &rows[root->parent];
    uint32_t index = of_parent ? row->parent : row->subject;
    return index == PROFILE_NONE ? value_text(NULL) : value_integer(index - root->subject + 1);
}

static const struct field CALL_FIELDS[] = {
    {"duration_ns", get_part, PART_DURATION, NULL},
    {"start", get_part, PART_START, NULL},
    {"end", get_part, PART_END, NULL},
    {"start_ns", get_part, PART_START_NS, NULL},
    {"end_ns", get_part, PART_END_NS, NULL},
    {"start_wall_ns", get_part, PART_START_WALL_NS, NULL},
    {"cut", get_part, PART_CUT, NULL},
    {"thread", get_part, PART_THREAD, NULL},
    {"tid", get_part, PART_TID, NULL},
    {"pid", get_part, PART_PID, NULL},
    {"labels", get_part, PART_LABELS, get_label},
    {"cause", get_part, PART_CAUSE, NULL},
    {"inside_cut", get_part, PART_INSIDE_CUT, NULL},
    {"running_ns", get_part, PART_RUNNING, NULL},
    {"lock_waiting_ns", get_part, PART_LOCK_WAITING, NULL},
    {0},
};

static const struct field CONTRAST_FIELDS[] = {
    {"inclusive_waiting_ns", field_time, IN_ROW(inclusive.waiting_ns), NULL},
    {"typical_calls", get_typical, TYPICAL_CALLS, NULL},
    {"typical_inclusive_ns", get_typical, TYPICAL_INCLUSIVE, NULL},
    {"typical_exclusive_ns", get_typical, TYPICAL_EXCLUSIVE, NULL},
    {0},
};

static const struct field PLACE_FIELDS[] = {
    {"id", get_place, false, NULL},
    {"parent", get_place, true, NULL},
    {0},
};

const struct view VIEW_SLOWEST = {
    .name = "slowest",
    .value = "PATTERN",
    .help = "a function's longest calls: when, where and why",
    .row_noun = "call",
    .rows_noun = "calls",
    .shape = SHAPE_CALLS,
    .needs_cursor = true,
    .fields = {FUNCTION_FIELDS, KIND_FIELDS, CALL_FIELDS, FRAME_FIELDS, TIME_FIELDS,
               CONTRAST_FIELDS, VALUE_FIELDS, LOCK_FIELDS},
    .inner_fields = {PLACE_FIELDS, FUNCTION_FIELDS, KIND_FIELDS, TIME_FIELDS, CONTRAST_FIELDS},
    .build = build,
};
