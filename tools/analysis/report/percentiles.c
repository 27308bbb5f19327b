#include "tools/analysis/report/percentiles.h"

#include <stdlib.h>

#include "tools/analysis/report/fields.h"

const struct percentile PERCENTILES[PERCENTILE_COUNT] = {
    {"min", 0},      {"p50", 500000},   {"p90", 900000},
    {"p99", 990000}, {"p99.9", 999000}, {"max", 1000000},
};

static bool make_durations(struct report *report, struct row *row)
{
    void **place = buffer_reserve(&report->histograms, sizeof *place);
    struct histogram *durations = place ? calloc(1, sizeof *durations) : NULL;
    if (!durations)
        return false;
    *place = durations;
    report->histograms.bytes += sizeof *place;
    row->durations = durations;
    return true;
}

bool row_add_durations(struct report *report, struct row *row, const struct histogram *durations)
{
    if (!durations->used || !report->selection.percentiles)
        return true;
    return (row->durations || make_durations(report, row)) &&
           histogram_merge((struct histogram *)row->durations, durations);
}

bool row_add_duration(struct report *report, struct row *row, uint64_t ns)
{
    return !report->selection.percentiles ||
           ((row->durations || make_durations(report, row)) &&
            histogram_add((struct histogram *)row->durations, ns));
}

void report_free_durations(struct report *report)
{
    void **histograms = (void **)report->histograms.data;
    for (size_t i = 0; i < report->histograms.bytes / sizeof *histograms; i++) {
        histogram_deinit(histograms[i]);
        free(histograms[i]);
    }
    buffer_deinit(&report->histograms);
}

uint64_t row_percentile_ns(const struct row *row, size_t index)
{
    return row->durations ? histogram_quantile(row->durations, PERCENTILES[index].millionths) : 0;
}

uint64_t row_calls_without_duration(const struct report *report, const struct row *row)
{
    uint64_t calls = report->view->shape == SHAPE_LABELS ? row->marked_calls : row->calls;
    uint64_t known = row->durations ? histogram_count(row->durations) : 0;
    return calls > known ? calls - known : 0;
}

static struct value get_percentile(struct report *report, const struct row *row, size_t index)
{
    return row->durations && report->has_clock ? value_integer(row_percentile_ns(row, index))
                                               : value_text(NULL);
}

static struct value get_left_out(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return row->sampled ? value_text(NULL) : value_integer(row_calls_without_duration(report, row));
}

const struct field PERCENTILE_FIELDS[] = {
    {"min_ns", get_percentile, 0, NULL},
    {"p50_ns", get_percentile, 1, NULL},
    {"p90_ns", get_percentile, 2, NULL},
    {"p99_ns", get_percentile, 3, NULL},
    {"p999_ns", get_percentile, 4, NULL},
    {"max_ns", get_percentile, 5, NULL},
    {"calls_without_duration", get_left_out, 0, NULL},
    {0},
};
