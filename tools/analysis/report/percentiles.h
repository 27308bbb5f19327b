/* Collects how long the single calls of a row took, and reads percentiles from that, for
 * --percentiles. For views and formats. */
#ifndef TOOLS_ANALYSIS_REPORT_PERCENTILES_H
#define TOOLS_ANALYSIS_REPORT_PERCENTILES_H

#include "tools/analysis/report/report.h"

enum { PERCENTILE_COUNT = SORT_MAX - SORT_MIN + 1 };

struct percentile {
    const char *name;
    uint32_t millionths;
};

/* In rising order, from the minimum to the maximum. */
extern const struct percentile PERCENTILES[PERCENTILE_COUNT];

extern const struct field PERCENTILE_FIELDS[];

/* Adds a histogram of calls to row->durations, if the selection asks for percentiles. Returns false
 * without memory. */
bool row_add_durations(struct report *report, struct row *row, const struct histogram *durations);
bool row_add_duration(struct report *report, struct row *row, uint64_t ns);
void report_free_durations(struct report *report);

/* Returns the raw inclusive time at PERCENTILES[index], or 0 if the row has no durations. */
uint64_t row_percentile_ns(const struct row *row, size_t index);

/* Counts the row's calls that its percentiles leave out, because they were untimed or because their
 * start or end was not recorded. */
uint64_t row_calls_without_duration(const struct report *report, const struct row *row);

#endif
