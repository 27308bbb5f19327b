/* The numeric columns of a ranking table, and the marks on a cell that warn of an inexact figure.
 * For table_ranking.c and markdown.c. The HTML page's figure.js has the same rules. */
#ifndef TOOLS_ANALYSIS_OUTPUT_TABLES_TABLE_CELLS_H
#define TOOLS_ANALYSIS_OUTPUT_TABLES_TABLE_CELLS_H

#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/report/ranges.h"

enum column {
    COLUMN_EXCLUSIVE,
    COLUMN_INCLUSIVE,
    COLUMN_TIME, /* the time of a thread, a process or a label */
    COLUMN_SHARE,
    COLUMN_BAR,
    COLUMN_WAITING,
    COLUMN_PREEMPTED,
    COLUMN_CPU,
    COLUMN_CALLS,
    COLUMN_MEAN,
    COLUMN_OUTERMOST, /* the outermost calls under a label */
    COLUMN_MIN,       /* the other percentiles follow, in their order */
    COLUMN_COUNT = COLUMN_MIN + PERCENTILE_COUNT,
};

enum {
    MARK_RANGE = 1,
    MARK_OPEN = 2,
    MARK_UNTIMED = 4,
    MARK_LOWER_BOUND = 8,
    MARK_NO_DURATION = 16,
    MARK_RECURSIVE = 32,
    MARK_UNTIMED_CALLEES = 64,
    MARK_LAST = MARK_UNTIMED_CALLEES,
};

/* The suffix hangs to the right of the column, so that the digits of all rows line up. */
struct cell {
    char text[40];
    char suffix[4];
    unsigned marks;
};

const char *column_title(enum column column);

/* Returns the column of the time that comes first in the table. The share and the bar show that
 * time. */
enum column leading_column(const struct report *report);

/* The least and the most that the row's leading time is of the report's total, from 0 to 1. They
 * are equal where the table shows one figure. */
struct shares {
    double low, high;
};

struct shares row_shares(const struct report *report, const struct row *row);

/* Writes a time as one figure, or as its range if that is wide. */
struct number number_of_range(struct figure_range range);

/* Returns an empty cell for COLUMN_BAR, which the layout draws itself. */
struct cell cell_of(const struct report *report, const struct row *row, enum column column);

/* Returns the explanation of one MARK_ value. */
const char *mark_legend(const struct report *report, unsigned mark);

#endif
