#include "tools/analysis/report/heading.h"

#include "tools/analysis/report/execution.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/rounds.h"

enum { REPORT_FORMAT_VERSION = 1 };

enum report_part {
    PART_FORMAT,
    PART_VIEW,
    PART_COMPLETE,
    PART_ENDED,
    PART_LOST_EVENTS,
    PART_OMITTED_ROWS,
    PART_RUNS,
    PART_SAMPLED,
};

enum process_part { PART_SUMMARY, PART_EXCERPT, PART_DROPPED_EVENTS, PART_GAPS };

static struct value get_runs(struct report *report)
{
    size_t runs = count_runs(report->profile);
    report->symbolizer->failed |= !runs && report->profile->process_count;
    return value_unless_zero(runs);
}

static struct value get_part(struct report *report, const struct row *row, size_t part)
{
    (void)row;
    const struct profile *profile = report->profile;
    switch (part) {
    case PART_FORMAT:
        return value_integer(REPORT_FORMAT_VERSION);
    case PART_VIEW:
        return value_text(report->view->name);
    case PART_COMPLETE:
        return value_boolean(profile->complete);
    case PART_ENDED:
        return value_text(ending_name(profile->ended));
    case PART_LOST_EVENTS:
        return profile->lost_events_known ? value_integer(profile->lost_events) : value_text(NULL);
    case PART_OMITTED_ROWS:
        return report->view->next_row ? (struct value){VALUE_NULL, .integer = 0}
                                      : value_integer(report->filtered_rows + report->cut_rows);
    case PART_RUNS:
        return get_runs(report);
    default:
        return value_boolean(profile->is_sampled);
    }
}

static struct value get_over_processes(struct report *report, const struct row *row, size_t part)
{
    (void)row;
    uint64_t sum = 0;
    for (size_t i = 0; i < report->profile->process_count; i++) {
        const struct profile_process *process = &report->profile->processes[i];
        const uint64_t parts[] = {
            [PART_SUMMARY] = process->is_summary,
            [PART_EXCERPT] = process->first_event_ns != 0,
            [PART_DROPPED_EVENTS] = process->dropped_events,
            [PART_GAPS] = process->gaps,
        };
        sum += parts[part];
    }
    return part == PART_SUMMARY || part == PART_EXCERPT ? value_boolean(sum) : value_integer(sum);
}

const struct field HEADING_FIELDS[] = {
    {"format", get_part, PART_FORMAT, NULL},
    {"view", get_part, PART_VIEW, NULL},
    {"complete", get_part, PART_COMPLETE, NULL},
    {"ended", get_part, PART_ENDED, NULL},
    {"lost_events", get_part, PART_LOST_EVENTS, NULL},
    {"omitted_rows", get_part, PART_OMITTED_ROWS, NULL},
    {"runs", get_part, PART_RUNS, NULL},
    {"sampled", get_part, PART_SAMPLED, NULL},
    {"summary", get_over_processes, PART_SUMMARY, NULL},
    {"excerpt", get_over_processes, PART_EXCERPT, NULL},
    {"dropped_events", get_over_processes, PART_DROPPED_EVENTS, NULL},
    {"gaps", get_over_processes, PART_GAPS, NULL},
    {0},
};
