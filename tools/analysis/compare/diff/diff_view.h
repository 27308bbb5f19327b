/* The view that --diff shows: the rows of a comparison, with the largest change first. One thread
 * at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_DIFF_DIFF_VIEW_H
#define TOOLS_ANALYSIS_COMPARE_DIFF_DIFF_VIEW_H

#include "tools/analysis/compare/comparison.h"
#include "tools/analysis/report/report.h"

/* No option chooses this view, so it is not in VIEWS. Each report uses a copy of it that has the
 * columns which the request needs. */
extern const struct view VIEW_DIFF;

/* Works like report_init, and fills in `view`, which must outlive the report. The `subject` of a
 * row is its index in the comparison. The row's own calls and times serve only to rank it. */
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
enum row_status diff_status_of(const struct comparison_row *row, struct change calls,
                               struct change time);

/* Returns how many rows had each row_status before any row was left out. */
const size_t *diff_status_counts(const struct report *report);

/* Returns the time that a table shows. It is the time that the rows are sorted by, unless they are
 * sorted by calls or by name. */
enum metric diff_leading_time(const struct report *report);

#endif
