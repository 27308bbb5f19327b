/* A diff as people read it: the table, and the cells and sentences that Markdown shares with it.
 * For formats and the command line. */
#ifndef TOOLS_ANALYSIS_COMPARE_DIFF_TABLE_H
#define TOOLS_ANALYSIS_COMPARE_DIFF_TABLE_H

#include "tools/analysis/compare/diff_view.h"
#include "tools/analysis/output/base/format.h"
#include "tools/analysis/output/base/numbers.h"

/* These replace FORMAT_TABLE for a diff, and FORMAT_MARKDOWN for a diff or a gate. */
extern const struct format FORMAT_DIFF_TABLE, FORMAT_DIFF_MARKDOWN;

enum diff_column {
    DIFF_BASE,
    DIFF_TIME,
    DIFF_CHANGE,
    DIFF_PERCENT,
    DIFF_NOISE,
    DIFF_CALLS,
    DIFF_CALLS_CHANGE,
    DIFF_STATUS,
    DIFF_COLUMNS,
};

struct diff_cells {
    struct number of[DIFF_COLUMNS];
    bool is_change; /* as against noise */
};

/* Without a row, the titles. A column that the report has no use for has an empty title. */
struct diff_cells diff_cells(const struct report *report, const struct row *row);

/* These append a sentence with no names in it: the totals, and how many rows changed. */
void diff_put_totals(struct buffer *out, const struct report *report);
void diff_put_counts(struct buffer *out, const struct report *report);

#endif
