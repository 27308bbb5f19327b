#include "tools/analysis/report/fields.h"

#include <string.h>

#include "tools/analysis/report/ranges.h"

enum function_part {
    PART_NAME,
    PART_SIGNATURE,
    PART_MODULE,
    PART_FILE,
    PART_LINE,
    PART_FOLDED,
};

struct value value_text(const char *text)
{
    return (struct value){text && text[0] ? VALUE_TEXT : VALUE_NULL, .text = text};
}

struct value value_integer(uint64_t integer)
{
    return (struct value){VALUE_INTEGER, .integer = integer};
}

struct value value_unless_zero(uint64_t integer)
{
    return (struct value){integer ? VALUE_INTEGER : VALUE_NULL, .integer = integer};
}

struct value value_boolean(bool boolean)
{
    return (struct value){VALUE_BOOLEAN, .integer = boolean};
}

struct value value_list(size_t length)
{
    return (struct value){VALUE_LIST, .integer = length};
}

uint64_t integer_at(const void *record, size_t offset)
{
    uint64_t integer;
    memcpy(&integer, (const char *)record + offset, sizeof integer);
    return integer;
}

struct value field_name(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_text(row->name);
}

struct value field_calls(struct report *report, const struct row *row, size_t offset)
{
    (void)report;
    return row->sampled ? value_text(NULL) : value_integer(integer_at(row, offset));
}

struct value field_time(struct report *report, const struct row *row, size_t offset)
{
    return report->has_clock ? value_integer(integer_at(row, offset)) : value_text(NULL);
}

struct value field_flag(struct report *report, const struct row *row, size_t offset)
{
    (void)report;
    return value_boolean(*((const bool *)row + offset));
}

static struct value get_waiting_part(struct report *report, const struct row *row, size_t offset)
{
    bool is_known = !report->lacks_wait_kinds && times_have_wait_kinds(&row->exclusive);
    return is_known ? field_time(report, row, offset) : value_text(NULL);
}

static struct value get_kernel_time(struct report *report, const struct row *row, size_t offset)
{
    return report->tells_kernel_time ? field_time(report, row, offset) : value_text(NULL);
}

static struct value get_mean(struct report *report, const struct row *row, size_t offset)
{
    if (!report->has_clock || row->sampled || !row->calls)
        return value_text(NULL);
    return value_integer(row_mean_ns(row, integer_at(row, offset)));
}

struct value field_low(struct report *report, const struct row *row, size_t which)
{
    return report->has_clock ? value_integer(row_range(report, row, (enum which_time)which).low_ns)
                             : value_text(NULL);
}

struct value field_high(struct report *report, const struct row *row, size_t which)
{
    return report->has_clock ? value_integer(row_range(report, row, (enum which_time)which).high_ns)
                             : value_text(NULL);
}

static struct value get_uncertainty(struct report *report, const struct row *row, size_t which)
{
    return report->has_clock
               ? value_integer(row_uncertainty_ns(report, row, (enum which_time)which))
               : value_text(NULL);
}

static struct value get_uncertain(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_boolean(range_is_wide(row_shown_range(report, row, TIME_INCLUSIVE)) ||
                         range_is_wide(row_shown_range(report, row, TIME_EXCLUSIVE)));
}

static struct value get_mostly_untimed(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_boolean(row_is_mostly_untimed(row));
}

static struct value get_untimed_callees(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_boolean(row_holds_untimed_callees(row));
}

static struct value get_untimed(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return value_boolean(row->untimed_calls > 0);
}

static struct value get_function_part(struct report *report, const struct row *row, size_t part)
{
    if (row->function == PROFILE_NONE)
        return part == PART_FOLDED ? value_list(0) : value_text(NULL);
    const struct function_info *entry = symbolizer_locate(report->symbolizer, row->function);
    switch (part) {
    case PART_NAME:
        return value_text(entry->name);
    case PART_SIGNATURE:
        return value_text(symbolizer_signature(report->symbolizer, row->function));
    case PART_MODULE:
        return value_text(entry->module);
    case PART_FILE:
        return value_text(entry->file);
    case PART_LINE:
        return value_unless_zero(entry->line);
    default:
        return value_list(entry->folded_count);
    }
}

static struct value get_folded_name(struct report *report, const struct row *row, size_t index)
{
    return value_text(report->symbolizer->entries[row->function].folded[index]);
}

static struct value get_kind(struct report *report, const struct row *row, size_t unused)
{
    static const char *const NAMES[KIND_COUNT] = {
        [KIND_FUNCTION] = "function",
        [KIND_ZONE] = "zone",
        [KIND_MISSING_FRAMES] = "missing-frames",
        [KIND_MORE_PATHS] = "more-paths",
        [KIND_OUTSIDE] = "outside",
    };
    (void)unused;
    return value_text(row->function == PROFILE_NONE
                          ? NULL
                          : NAMES[report->symbolizer->entries[row->function].kind]);
}

static struct value get_stack_depth(struct report *report, const struct row *row, size_t as_list)
{
    (void)report;
    return as_list ? value_list(row->depth) : value_integer(row->depth);
}

static struct value get_frame(struct report *report, const struct row *row, size_t index)
{
    uint32_t function = row_members(report, row)[row->member_count + index];
    return value_text(report->symbolizer->entries[function].name);
}

const struct field KIND_FIELDS[] = {{"kind", get_kind, 0, NULL}, {0}};

const struct field FRAME_FIELDS[] = {
    {"depth", get_stack_depth, false, NULL},
    {"stack", get_stack_depth, true, get_frame},
    {0},
};

const struct field FUNCTION_FIELDS[] = {
    {"function", get_function_part, PART_NAME, NULL},
    {"signature", get_function_part, PART_SIGNATURE, NULL},
    {"module", get_function_part, PART_MODULE, NULL},
    {"file", get_function_part, PART_FILE, NULL},
    {"line", get_function_part, PART_LINE, NULL},
    {"folded", get_function_part, PART_FOLDED, get_folded_name},
    {0},
};

const struct field TIME_FIELDS[] = {
    {"calls", field_calls, IN_ROW(calls), NULL},
    {"inclusive_ns", field_time, IN_ROW(inclusive.raw_ns), NULL},
    {"exclusive_ns", field_time, IN_ROW(exclusive.raw_ns), NULL},
    {"inclusive_net_ns", field_time, IN_ROW(inclusive.net_ns), NULL},
    {"exclusive_net_ns", field_time, IN_ROW(exclusive.net_ns), NULL},
    {"waiting_ns", field_time, IN_ROW(exclusive.waiting_ns), NULL},
    {"untimed_calls", field_calls, IN_ROW(untimed_calls), NULL},
    {"blocked_ns", get_waiting_part, IN_ROW(exclusive.waiting_parts.blocked), NULL},
    {"preempted_ns", get_waiting_part, IN_ROW(exclusive.waiting_parts.preempted), NULL},
    {"inclusive_low_ns", field_low, TIME_INCLUSIVE, NULL},
    {"inclusive_high_ns", field_high, TIME_INCLUSIVE, NULL},
    {"exclusive_low_ns", field_low, TIME_EXCLUSIVE, NULL},
    {"exclusive_high_ns", field_high, TIME_EXCLUSIVE, NULL},
    {"kernel_ns", get_kernel_time, IN_ROW(exclusive.waiting_parts.kernel), NULL},
    {0},
};

const struct field DETAIL_FIELDS[] = {
    {"inclusive_waiting_ns", field_time, IN_ROW(inclusive.waiting_ns), NULL},
    {"mean_ns", get_mean, IN_ROW(inclusive.raw_ns), NULL},
    {"mean_net_ns", get_mean, IN_ROW(inclusive.net_ns), NULL},
    {"inclusive_uncertainty_ns", get_uncertainty, TIME_INCLUSIVE, NULL},
    {"exclusive_uncertainty_ns", get_uncertainty, TIME_EXCLUSIVE, NULL},
    {"uncertain", get_uncertain, 0, NULL},
    {"untimed", get_untimed, 0, NULL},
    {"lower_bound", field_flag, IN_ROW(lower_bound), NULL},
    {"open", field_flag, IN_ROW(open), NULL},
    {"mostly_untimed", get_mostly_untimed, 0, NULL},
    {"holds_untimed_callees", get_untimed_callees, 0, NULL},
    {0},
};
