#include "tools/analysis/compare/diff/diff_fields.h"

#include <math.h>

#include "tools/analysis/compare/diff/diff_view.h"
#include "tools/analysis/compare/gate.h"
#include "tools/analysis/compare/measurements.h"
#include "tools/analysis/report/fields.h"

enum heading_part { BASELINE, BASE_RUNS, PASSED, FAILURES };

/* Which value of a metric a field shows. The field's argument is the metric plus one of these. */
enum aspect {
    BASE_RAW = 0,
    NEW_RAW = METRIC_COUNT,
    BASE_NET = 2 * METRIC_COUNT,
    NEW_NET = 3 * METRIC_COUNT,
    CHANGE = 4 * METRIC_COUNT,
    NOISE = 5 * METRIC_COUNT,
    VERDICT = 6 * METRIC_COUNT,
};

static const struct comparison_row *subject_of(const struct report *report, const struct row *row)
{
    return &report->comparison->rows[row->subject];
}

static struct value get_heading(struct report *report, const struct row *row, size_t part)
{
    (void)row;
    const struct comparison *comparison = report->comparison;
    const struct gate *gate = comparison->gate;
    if (part == BASELINE)
        return value_text(comparison->base_name);
    if (part == BASE_RUNS)
        return value_integer(comparison->base_runs);
    if (!gate)
        return value_text(NULL);
    return part == PASSED ? value_boolean(gate->result == GATE_PASSED)
                          : value_list(gate->failure_count);
}

static struct value get_failure(struct report *report, const struct row *row, size_t index)
{
    (void)row;
    struct buffer text = {0};
    finding_describe(&text, &report->comparison->gate->findings[index]);
    return value_text(symbolizer_keep(report->symbolizer, &text));
}

static struct value get_text(struct report *report, const struct row *row, size_t offset)
{
    return value_text(*(const char *const *)((const char *)subject_of(report, row) + offset));
}

static struct value get_line(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_unless_zero(subject_of(report, row)->line);
}

static struct value get_status(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_text(ROW_STATUS_NAMES[diff_row_status(report, subject_of(report, row))]);
}

static struct value value_of(enum metric metric, double number)
{
    if (isnan(number))
        return value_text(NULL);
    if (metric != METRIC_CALLS)
        number = round(number);
    if (number >= 0 && number < 0x1p64 && number == floor(number))
        return value_integer((uint64_t)number);
    return (struct value){VALUE_REAL, .real = number};
}

static struct value get_figure(struct report *report, const struct row *row, size_t argument)
{
    static const char *const VERDICTS[] = {NULL, "same", "noise", "changed"};
    enum metric metric = argument % METRIC_COUNT;
    size_t aspect = argument - metric;
    const struct comparison_row *subject = subject_of(report, row);
    if (aspect < CHANGE) {
        enum side side = aspect == BASE_RAW || aspect == BASE_NET ? SIDE_BASE : SIDE_NEW;
        return value_of(
            metric, comparison_value(report->comparison, subject, metric, side, aspect < BASE_NET));
    }
    struct change change = comparison_change(report->comparison, subject, metric);
    if (aspect == VERDICT)
        return value_text(VERDICTS[change.verdict]);
    return value_of(metric, aspect == CHANGE ? change.now - change.base : change.noise);
}

/* The argument is a metric plus BASE_NET or NEW_NET. */
static struct range bounds_of(struct report *report, const struct row *row, size_t argument)
{
    return comparison_bounds(report->comparison, subject_of(report, row), argument % METRIC_COUNT,
                             argument < NEW_NET ? SIDE_BASE : SIDE_NEW);
}

static struct value get_low(struct report *report, const struct row *row, size_t argument)
{
    return value_of(argument % METRIC_COUNT, bounds_of(report, row, argument).low);
}

static struct value get_high(struct report *report, const struct row *row, size_t argument)
{
    return value_of(argument % METRIC_COUNT, bounds_of(report, row, argument).high);
}

#define FIGURE(name, metric, aspect)                                                               \
    {                                                                                              \
        name, get_figure, (size_t)(metric) + (aspect), NULL                                        \
    }
#define SIDES(name, metric, base, now) FIGURE("base_" name, metric, base), FIGURE(name, metric, now)
#define JUDGEMENT(name, unit, metric)                                                              \
    FIGURE(name "_change" unit, metric, CHANGE), FIGURE(name "_noise" unit, metric, NOISE),        \
        FIGURE(name "_verdict", metric, VERDICT)
#define PLAIN(name, unit, metric)                                                                  \
    SIDES(name unit, metric, BASE_RAW, NEW_RAW), JUDGEMENT(name, unit, metric)
#define RAW_AND_NET(name, metric)                                                                  \
    SIDES(name "_net_ns", metric, BASE_NET, NEW_NET), PLAIN(name, "_ns", metric)

const struct field DIFF_HEADING_FIELDS[] = {
    {"baseline", get_heading, BASELINE, NULL},
    {"base_runs", get_heading, BASE_RUNS, NULL},
    {"passed", get_heading, PASSED, NULL},
    {"failures", get_heading, FAILURES, get_failure},
    {0},
};

const struct field DIFF_FIELDS[] = {
    {"function", get_text, offsetof(struct comparison_row, name), NULL},
    {"signature", get_text, offsetof(struct comparison_row, signature), NULL},
    {"module", get_text, offsetof(struct comparison_row, module), NULL},
    {"file", get_text, offsetof(struct comparison_row, file), NULL},
    {"line", get_line, 0, NULL},
    {"status", get_status, 0, NULL},
    PLAIN("calls", "", METRIC_CALLS),
    RAW_AND_NET("inclusive", METRIC_INCLUSIVE),
    RAW_AND_NET("exclusive", METRIC_EXCLUSIVE),
    RAW_AND_NET("mean", METRIC_MEAN),
    PLAIN("waiting", "_ns", METRIC_WAITING),
    {"base_inclusive_low_ns", get_low, (size_t)METRIC_INCLUSIVE + BASE_NET, NULL},
    {"base_inclusive_high_ns", get_high, (size_t)METRIC_INCLUSIVE + BASE_NET, NULL},
    {"inclusive_low_ns", get_low, (size_t)METRIC_INCLUSIVE + NEW_NET, NULL},
    {"inclusive_high_ns", get_high, (size_t)METRIC_INCLUSIVE + NEW_NET, NULL},
    {"base_exclusive_low_ns", get_low, (size_t)METRIC_EXCLUSIVE + BASE_NET, NULL},
    {"base_exclusive_high_ns", get_high, (size_t)METRIC_EXCLUSIVE + BASE_NET, NULL},
    {"exclusive_low_ns", get_low, (size_t)METRIC_EXCLUSIVE + NEW_NET, NULL},
    {"exclusive_high_ns", get_high, (size_t)METRIC_EXCLUSIVE + NEW_NET, NULL},
    {0},
};

const struct field DIFF_PERCENTILE_FIELDS[] = {
    PLAIN("min", "_ns", METRIC_MIN),
    PLAIN("p50", "_ns", METRIC_P50),
    PLAIN("p90", "_ns", METRIC_P90),
    PLAIN("p99", "_ns", METRIC_P99),
    PLAIN("p999", "_ns", METRIC_P999),
    PLAIN("max", "_ns", METRIC_MAX),
    {0},
};
