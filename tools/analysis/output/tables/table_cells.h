/* The numeric columns of a ranking table and the marks on their cells. For table_ranking.c. */
#ifndef TOOLS_ANALYSIS_OUTPUT_TABLES_TABLE_CELLS_H
#define TOOLS_ANALYSIS_OUTPUT_TABLES_TABLE_CELLS_H

#include "tools/analysis/report/percentiles.h"

enum column {
    COLUMN_EXCLUSIVE,
    COLUMN_INCLUSIVE,
    COLUMN_TIME, /* of a thread, a process or a label */
    COLUMN_SHARE,
    COLUMN_BAR,
    COLUMN_WAITING,
    COLUMN_CPU,
    COLUMN_CALLS,
    COLUMN_MEAN,
    COLUMN_OUTERMOST, /* calls of a label */
    COLUMN_MIN,       /* and the other percentiles, in their order */
    COLUMN_COUNT = COLUMN_MIN + PERCENTILE_COUNT,
};

enum {
    MARK_UNCERTAIN = 1,
    MARK_OPEN = 2,
    MARK_UNTIMED = 4,
    MARK_LOWER_BOUND = 8,
    MARK_NO_DURATION = 16,
    MARK_RECURSIVE = 32,
};

/* The suffix hangs to the right of the column, so that the digits of all rows line up. */
struct cell {
    char text[40];
    char suffix[4];
    unsigned marks;
};

const char *column_title(enum column column);

/* The time that comes first in the table, and that the share and the bar show. */
enum column leading_column(const struct report *report);

/* The leading time as a part of the report's total, from 0 to 1. */
double row_share(const struct report *report, const struct row *row);

/* Empty for COLUMN_BAR. */
struct cell cell_of(const struct report *report, const struct row *row, enum column column);

/* What one mark means. */
const char *mark_legend(unsigned mark);

#endif
