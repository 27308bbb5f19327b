/* How long the single calls of a row took, for --percentiles. For views and formats. */
#ifndef TOOLS_ANALYSIS_REPORT_PERCENTILES_H
#define TOOLS_ANALYSIS_REPORT_PERCENTILES_H

#include "tools/analysis/report/report.h"

enum { PERCENTILE_COUNT = SORT_MAX - SORT_MIN + 1 };

struct percentile {
    const char *name;
    uint32_t millionths;
};

/* From the minimum to the maximum. */
extern const struct percentile PERCENTILES[PERCENTILE_COUNT];

extern const struct field PERCENTILE_FIELDS[];

/* Adds calls to row->durations, if the selection has percentiles. False
 * without memory. */
bool row_add_durations(struct report *report, struct row *row, const struct histogram *durations);
void report_free_durations(struct report *report);

/* A raw inclusive time, for an index in PERCENTILES. 0 if the row has no durations. */
uint64_t row_percentile_ns(const struct row *row, size_t index);

/* The calls that the percentiles should cover and do not: untimed, or not recorded whole. */
uint64_t row_calls_without_duration(const struct report *report, const struct row *row);

#endif
