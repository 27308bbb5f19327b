/* --calls: the calls one by one, in the order of their entries. */
#include "tools/analysis/views/single_calls/calls.h"

#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/values/value_fields.h"
#include "tools/analysis/views/single_calls/single_calls.h"
#include "tools/analysis/views/views.h"

enum call_part {
    PART_THREAD,
    PART_TID,
    PART_PID,
    PART_FIBER,
    PART_DEPTH,
    PART_START_NS,
    PART_CALLS,
    PART_INCLUSIVE_NS,
    PART_EXCLUSIVE_NS,
    PART_WAITING_NS,
    PART_STALL_NS,
    PART_UNTIMED,
    PART_UNWOUND,
    PART_CUT,
};

/* This is all of report->facts. */
struct listing {
    struct call_sequence *sequence;
    bool is_open;
    size_t count;
    const struct sequence_line *line;
    struct sequence_place place;
    struct row row;
};

static struct listing *listing_of(const struct report *report)
{
    return (struct listing *)(void *)report->facts.data;
}

static bool build(struct report *report)
{
    struct listing *listing = buffer_item(&report->facts, 0, sizeof *listing);
    if (!listing || !explain_summaries(report, false))
        return false;
    const struct selection *selection = &report->selection;
    listing->is_open = true;
    listing->sequence = call_sequence_open(
        report->profile, (struct sequence_options){selection->for_people, selection->depth,
                                                   selection->min_time_ns, .is_printed = true});
    return true;
}

static void finish(struct report *report)
{
    struct listing *listing = listing_of(report);
    struct profile_error error;
    if (!listing || !listing->is_open)
        return;
    listing->is_open = false;
    if (!call_sequence_close(listing->sequence, &error))
        report->symbolizer->failed |=
            !report_refuse(report, "%s", error.message) && !report->refusal;
}

const struct sequence_line *calls_next_line(struct report *report, struct sequence_place *place)
{
    struct listing *listing = listing_of(report);
    const struct sequence_line *line = call_sequence_next(listing->sequence);
    if (line && (!report->selection.top || listing->count++ < report->selection.top)) {
        *place = call_sequence_place(listing->sequence);
        return line;
    }
    report->cut_rows = line != NULL;
    finish(report);
    return NULL;
}

static const struct row *next_row(struct report *report)
{
    struct listing *listing = listing_of(report);
    listing->line = calls_next_line(report, &listing->place);
    if (!listing->line)
        return NULL;
    listing->row.function = listing->line->function;
    listing->row.values = listing->line->values;
    return &listing->row;
}

static struct value time_if(const struct report *report, bool is_known, uint64_t ns)
{
    return is_known && report->has_clock ? value_integer(ns) : value_text(NULL);
}

static struct value get_part(struct report *report, const struct row *row, size_t part)
{
    (void)row;
    const struct listing *listing = listing_of(report);
    const struct sequence_line *line = listing->line;
    const struct profile_thread *thread = &report->profile->threads[listing->place.thread];
    switch (part) {
    case PART_THREAD:
        return value_text(thread->name);
    case PART_TID:
        return value_unless_zero(thread->os_id);
    case PART_PID:
        return value_unless_zero(report->profile->processes[thread->process].pid);
    case PART_FIBER:
        return value_unless_zero(listing->place.stack);
    case PART_DEPTH:
        return value_integer(line->depth + 1);
    case PART_START_NS:
        return time_if(report, true, line->start_ns);
    case PART_CALLS:
        return value_integer(line->has_start);
    case PART_INCLUSIVE_NS:
        return time_if(report, !line->untimed_calls, line->inclusive_ns);
    case PART_EXCLUSIVE_NS:
        return time_if(report, line->has_exclusive, line->exclusive_ns);
    case PART_WAITING_NS:
        return time_if(report, line->has_exclusive, line->waiting_ns);
    case PART_STALL_NS:
        return time_if(report, line->has_exclusive, line->stall_ns);
    case PART_UNTIMED:
        return value_boolean(line->untimed_calls);
    case PART_UNWOUND:
        return line->is_open ? value_text(NULL) : value_boolean(line->is_unwound);
    default:
        return value_boolean(!line->has_start || !line->has_end);
    }
}

static const struct field CALL_FIELDS[] = {
    {"thread", get_part, PART_THREAD, NULL},
    {"tid", get_part, PART_TID, NULL},
    {"pid", get_part, PART_PID, NULL},
    {"fiber", get_part, PART_FIBER, NULL},
    {"depth", get_part, PART_DEPTH, NULL},
    {"start_ns", get_part, PART_START_NS, NULL},
    {"calls", get_part, PART_CALLS, NULL},
    {"inclusive_ns", get_part, PART_INCLUSIVE_NS, NULL},
    {"exclusive_ns", get_part, PART_EXCLUSIVE_NS, NULL},
    {"waiting_ns", get_part, PART_WAITING_NS, NULL},
    {"stall_ns", get_part, PART_STALL_NS, NULL},
    {"untimed", get_part, PART_UNTIMED, NULL},
    {"unwound", get_part, PART_UNWOUND, NULL},
    {"cut", get_part, PART_CUT, NULL},
    {0},
};

const struct view VIEW_CALLS = {
    .name = "calls",
    .help = "the calls one by one, in order, as a tree",
    .row_noun = "call",
    .rows_noun = "calls",
    .shape = SHAPE_SEQUENCE,
    .needs_cursor = true,
    .fields = {FUNCTION_FIELDS, KIND_FIELDS, CALL_FIELDS, VALUE_FIELDS},
    .build = build,
    .next_row = next_row,
    .finish = finish,
};
