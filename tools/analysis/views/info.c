/* --info: one row of facts for each trace. */
#include "core/format/values.h"
#include "tools/analysis/report/execution.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/hooking.h"
#include "tools/analysis/views/views.h"

#define IN_PROCESS(member) offsetof(struct profile_process, member)

enum info_part {
    PART_PROGRAM,
    PART_ARGUMENTS,
    PART_HOST,
    PART_CLOCK,
    PART_CLOCK_REASON,
    PART_BYTES_PER_CALL,
    PART_ENDED,
    PART_COMPLETE,
    PART_SNAPSHOT_REASON,
    PART_RECORDS,
    PART_LOST_EVENTS,
};

static const struct profile_process *process_of(const struct report *report, const struct row *row)
{
    return &report->profile->processes[row->subject];
}

static struct value real_unless_zero(double real)
{
    return (struct value){real > 0 ? VALUE_REAL : VALUE_NULL, .real = real};
}

static struct value get_part(struct report *report, const struct row *row, size_t part)
{
    const struct profile_process *process = process_of(report, row);
    switch (part) {
    case PART_PROGRAM:
        return value_text(process->program);
    case PART_ARGUMENTS:
        return value_list(process->argument_count);
    case PART_HOST:
        return value_text(process->host);
    case PART_CLOCK:
        return value_text(process->clock == CLOCK_KIND_TSC ? "tsc" : "os");
    case PART_CLOCK_REASON:
        return value_text(process->clock_reason);
    case PART_BYTES_PER_CALL:
        return real_unless_zero(row->calls ? (double)process->file_bytes / (double)row->calls : 0);
    case PART_ENDED:
        return value_text(ending_name(process->ended));
    case PART_COMPLETE:
        return value_boolean(process->complete);
    case PART_RECORDS:
        return value_list((size_t)__builtin_popcountll(process->records % (1 << RECORDS_KINDS)));
    case PART_SNAPSHOT_REASON:
        return value_text(process->excerpt_reason);
    default:
        return process->lost_events_known ? value_integer(process->lost_events) : value_text(NULL);
    }
}

static struct value get_argument(struct report *report, const struct row *row, size_t index)
{
    return (struct value){VALUE_TEXT, .text = process_of(report, row)->arguments[index]};
}

static struct value get_recorded(struct report *report, const struct row *row, size_t index)
{
    uint64_t records = process_of(report, row)->records;
    for (; index; index--)
        records &= records - 1;
    return value_text(RECORDS_NAMES[__builtin_ctzll(records)]);
}

static struct value get_count(struct report *report, const struct row *row, size_t offset)
{
    return value_integer(integer_at(process_of(report, row), offset));
}

static struct value get_if_known(struct report *report, const struct row *row, size_t offset)
{
    return value_unless_zero(integer_at(process_of(report, row), offset));
}

static struct value get_flag(struct report *report, const struct row *row, size_t offset)
{
    return value_boolean(*((const bool *)process_of(report, row) + offset));
}

static struct value get_real(struct report *report, const struct row *row, size_t offset)
{
    return real_unless_zero(*(const double *)((const char *)process_of(report, row) + offset));
}

static struct value get_functions(struct report *report, const struct row *row, size_t are_hooked)
{
    uint64_t count = 0;
    for (size_t i = 0; i < report->profile->module_count; i++) {
        const struct profile_module *module = &report->profile->modules[i];
        if (hooking_is_of(module, row->subject))
            count += are_hooked ? module->hooked_functions : module->wanted_functions;
    }
    return value_integer(count);
}

static struct value get_refusals(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    size_t count = 0;
    for (uint32_t i = 0;
         (i = hooking_next_refused(report->profile, row->subject, i)) != PROFILE_NONE; i++)
        count++;
    return value_list(count);
}

static struct value get_refusal(struct report *report, const struct row *row, size_t index)
{
    uint32_t function = hooking_next_refused(report->profile, row->subject, 0);
    while (index--)
        function = hooking_next_refused(report->profile, row->subject, function + 1);
    struct buffer text = {0};
    hooking_append_refusal(&text, report->symbolizer, function);
    return value_text(symbolizer_keep(report->symbolizer, &text));
}

static const struct field INFO_FIELDS[] = {
    {"program", get_part, PART_PROGRAM, NULL},
    {"arguments", get_part, PART_ARGUMENTS, get_argument},
    {"host", get_part, PART_HOST, NULL},
    {"start_wall_ns", get_if_known, IN_PROCESS(start_wall_ns), NULL},
    {"duration_ns", get_if_known, IN_PROCESS(duration_ns), NULL},
    {"clock", get_part, PART_CLOCK, NULL},
    {"clock_reason", get_part, PART_CLOCK_REASON, NULL},
    {"ticks_per_second", get_real, IN_PROCESS(ticks_per_second), NULL},
    {"events", get_count, IN_PROCESS(events), NULL},
    {"recovered_events", get_count, IN_PROCESS(recovered_events), NULL},
    {"file_bytes", get_count, IN_PROCESS(file_bytes), NULL},
    {"bytes_per_call", get_part, PART_BYTES_PER_CALL, NULL},
    {"inner_cost_ns", get_real, IN_PROCESS(inner_cost_ns), NULL},
    {"outer_cost_ns", get_real, IN_PROCESS(outer_cost_ns), NULL},
    {"untimed_cost_ns", get_real, IN_PROCESS(untimed_cost_ns), NULL},
    {"cost_uncertainty_ns", get_real, IN_PROCESS(cost_uncertainty_ns), NULL},
    {"hook_ns", get_count, IN_PROCESS(hook_ns), NULL},
    {"pause_ns", get_count, IN_PROCESS(stall_ns), NULL},
    {"repairs", get_count, IN_PROCESS(repairs), NULL},
    {"stray_exits", get_count, IN_PROCESS(stray_exits), NULL},
    {"switches", get_count, IN_PROCESS(switches), NULL},
    {"guessed_parents", get_count, IN_PROCESS(guesses), NULL},
    {"ended", get_part, PART_ENDED, NULL},
    {"complete", get_part, PART_COMPLETE, NULL},
    {"lost_events", get_part, PART_LOST_EVENTS, NULL},
    {0},
};

static const struct field COVERAGE_FIELDS[] = {
    {"summary", get_flag, IN_PROCESS(is_summary), NULL},
    {"first_event_ns", get_count, IN_PROCESS(first_event_ns), NULL},
    {"snapshot_reason", get_part, PART_SNAPSHOT_REASON, NULL},
    {"records", get_part, PART_RECORDS, get_recorded},
    {"dropped_events", get_count, IN_PROCESS(dropped_events), NULL},
    {"gaps", get_count, IN_PROCESS(gaps), NULL},
    {"sampled", get_flag, IN_PROCESS(is_sampled), NULL},
    {"wanted_functions", get_functions, false, NULL},
    {"hooked_functions", get_functions, true, NULL},
    {"left_alone", get_refusals, 0, get_refusal},
    {0},
};

const struct view VIEW_INFO = {
    .name = "info",
    .help = "program, clock, size, overhead, ending, what is missing",
    .row_noun = "trace",
    .rows_noun = "traces",
    .shape = SHAPE_PROCESSES,
    .fields = {PROCESS_FIELDS, INFO_FIELDS, TIME_FIELDS, EXECUTION_FIELDS, COVERAGE_FIELDS,
               RANK_FIELDS},
    .build = make_process_rows,
};
