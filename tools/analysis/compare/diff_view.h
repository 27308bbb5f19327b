/* The report of --diff: a comparison's rows, largest change first. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_DIFF_VIEW_H
#define TOOLS_ANALYSIS_COMPARE_DIFF_VIEW_H

#include "tools/analysis/compare/comparison.h"
#include "tools/analysis/report/report.h"

/* It is not among VIEWS. The report has a copy, with the columns that the request calls for. */
extern const struct view VIEW_DIFF;

/* A row's subject is its index in the comparison, and its own figures only serve to rank it.
 * `view` must outlive the report. Otherwise like report_init. */
bool diff_report_init(struct report *report, struct view *view, const struct comparison *comparison,
                      struct selection selection, struct symbolizer *symbolizer, bool changes_only);

static inline bool report_is_diff(const struct report *report)
{
    return report->view->build == VIEW_DIFF.build;
}

enum row_status {
    STATUS_OF_SAME,
    STATUS_OF_NOISE,
    STATUS_OF_UNKNOWN,
    STATUS_OF_CHANGED,
    STATUS_OF_APPEARED,
    STATUS_OF_VANISHED,
    ROW_STATUS_COUNT,
};

extern const char *const ROW_STATUS_NAMES[ROW_STATUS_COUNT];

enum row_status diff_row_status(const struct report *report, const struct comparison_row *row);

/* How many rows have each status, before any was left out. */
const size_t *diff_status_counts(const struct report *report);

/* The time that a table shows: the one that ranks the rows, unless they go by calls or name. */
enum metric diff_leading_time(const struct report *report);

#endif
