/* --by-value: one row for each function and each value of one of its arguments, of its result or of
 * its call site. */
#include "tools/analysis/cursor/call_sequence.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/report/selection/conditions.h"
#include "tools/analysis/report/values/value_fields.h"
#include "tools/analysis/views/single_calls/single_calls.h"
#include "tools/analysis/views/views.h"

/* report->facts has one for each row's subject. */
struct row_value {
    enum value_form form;
    const char *text;
};

struct grouping {
    struct report *report;
    struct keyed_table rows;
    struct keyed_table ends; /* of the latest outermost call, by row, thread and fiber */
    struct buffer key;
};

static struct row *row_of(struct grouping *grouping, uint32_t function,
                          const struct call_value *value)
{
    struct report *report = grouping->report;
    grouping->key.bytes = 0;
    buffer_put(&grouping->key, (const uint32_t[]){function, value->form}, 2 * sizeof function);
    append(&grouping->key, value->text);
    struct row *row = keyed_table_put(&grouping->rows, buffer_span(&grouping->key));
    if (!row || row->name)
        return row;
    *row = (struct row){report->symbolizer->entries[function].name,
                        (uint32_t)grouping->rows.count - 1, function, .parent = PROFILE_NONE};
    struct row_value kept = {value->form,
                             profile_keep_text(report->profile, span_of_text(value->text))};
    buffer_put(&report->facts, &kept, sizeof kept);
    return kept.text && !report->facts.failed && !grouping->key.failed ? row : NULL;
}

static void add_time(struct times *times, uint64_t ns, uint64_t waiting_ns)
{
    times_add(times, &(struct times){ns, ns, .waiting_ns = waiting_ns < ns ? waiting_ns : ns});
}

/* A call inside another of the same row adds no inclusive time. */
static bool add_call(struct grouping *grouping, const struct sequence_line *call,
                     struct sequence_place place, const struct call_value *value)
{
    struct row *row = row_of(grouping, call->function, value);
    const uint64_t key[] = {row ? row->subject : 0, place.thread, place.stack};
    uint64_t *end_ns = keyed_table_put(&grouping->ends, (struct span){key, sizeof key});
    if (!row || !end_ns)
        return false;
    row->calls += call->has_start;
    row->open |= !call->has_end;
    add_time(&row->exclusive, call->exclusive_ns, call->waiting_ns);
    if (call->start_ns + 1 >= *end_ns) {
        *end_ns = call->start_ns + call->inclusive_ns;
        add_time(&row->inclusive, call->inclusive_ns, call->waiting_ns);
    }
    return !call->has_start || !call->has_end ||
           row_add_duration(grouping->report, row, call->inclusive_ns);
}

static bool group_calls(struct grouping *grouping)
{
    struct report *report = grouping->report;
    struct call_sequence *calls = call_sequence_open(report->profile, (struct sequence_options){0});
    bool has_memory = true;
    struct call_value value;
    for (const struct sequence_line *call; has_memory && (call = call_sequence_next(calls));)
        if (find_call_value(report->symbolizer, call->values, report->selection.argument, &value))
            has_memory = add_call(grouping, call, call_sequence_place(calls), &value);
    struct profile_error error;
    return call_sequence_close(calls, &error) ? has_memory
                                              : report_refuse(report, "%s", error.message);
}

static bool build(struct report *report)
{
    const char *problem =
        explain_unknown_value(report->symbolizer, "--by-value", report->selection.argument);
    if (problem)
        return report_refuse(report, "%s", problem);
    struct grouping grouping = {report, KEYED_TABLE_OF(struct row), KEYED_TABLE_OF(uint64_t), {0}};
    bool built = group_calls(&grouping) && explain_summaries(report, grouping.rows.count) &&
                 report_make_rows(report, grouping.rows.count);
    for (size_t i = 0; built && i < grouping.rows.count; i++) {
        report->rows[i] = *(const struct row *)keyed_table_item(&grouping.rows, i);
        report->total.calls += report->rows[i].calls;
        times_add(&report->total.inclusive, &report->rows[i].inclusive);
    }
    report->total.exclusive = report->total.inclusive;
    keyed_table_deinit(&grouping.rows);
    keyed_table_deinit(&grouping.ends);
    buffer_deinit(&grouping.key);
    return built;
}

static const struct row_value *value_of(const struct report *report, const struct row *row)
{
    return (const struct row_value *)(const void *)report->facts.data + row->subject;
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    struct call_value value = {.form = value_of(report, row)->form};
    memcpy(value.text, value_of(report, row)->text, strlen(value_of(report, row)->text));
    append_format(out, "%s  %s=", display_name(&report->display_names, row->function),
                  report->selection.argument);
    call_value_put(out, &value);
}

static struct value get_value(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_in_form(value_of(report, row)->form, value_of(report, row)->text);
}

static const struct field OWN_FIELDS[] = {
    {"value", get_value, 0, NULL},
    {"calls", field_calls, IN_ROW(calls), NULL},
    {"inclusive_ns", field_time, IN_ROW(inclusive.raw_ns), NULL},
    {"exclusive_ns", field_time, IN_ROW(exclusive.raw_ns), NULL},
    {"waiting_ns", field_time, IN_ROW(exclusive.waiting_ns), NULL},
    {"open", field_flag, IN_ROW(open), NULL},
    {0},
};

const struct view VIEW_BY_VALUE = {
    .name = "by-value",
    .value = "NAME",
    .help = "calls and time for each value of an argument, of\n'result' or of 'site'",
    .row_noun = "value",
    .rows_noun = "values",
    .shape = SHAPE_CODE,
    .needs_cursor = true,
    .has_percentiles = true,
    .fields = {FUNCTION_FIELDS, KIND_FIELDS, OWN_FIELDS},
    .build = build,
    .put_label = put_label,
};
