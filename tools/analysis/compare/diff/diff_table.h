/* Writes a diff as a table for people. The Markdown for a diff uses the same cells and sentences.
 * For diff_markdown.c, html/ and request/. */
#ifndef TOOLS_ANALYSIS_COMPARE_DIFF_DIFF_TABLE_H
#define TOOLS_ANALYSIS_COMPARE_DIFF_DIFF_TABLE_H

#include "tools/analysis/compare/diff/diff_view.h"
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
    struct number base_calls; /* which no table has room for */
    bool has_bounded_calls;   /* one side has only a lower bound */
    bool is_change;           /* the row really changed, and is not just noise */
};

/* Returns the cells of a row, or the titles if `row` is NULL. A column that this report does not
 * need has an empty title. */
struct diff_cells diff_cells(const struct report *report, const struct row *row);

/* Returns the cells that a row has in a table of this metric. */
struct diff_cells diff_cells_of(const struct comparison *comparison,
                                const struct comparison_row *subject, enum metric metric);

/* Each appends a sentence: one with the totals, and one that counts the changed rows. Neither
 * contains a name from the trace, so they need no escaping. */
void diff_put_totals(struct buffer *out, const struct report *report);
void diff_put_counts(struct buffer *out, const struct report *report);

#endif
