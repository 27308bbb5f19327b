/* The numeric columns of a ranking table and the marks on their cells. For table_ranking.c. */
#ifndef TOOLS_ANALYZE_FORMATS_TABLE_CELLS_H
#define TOOLS_ANALYZE_FORMATS_TABLE_CELLS_H

#include "tools/analyze/views/report.h"

enum column {
    COLUMN_EXCLUSIVE,
    COLUMN_INCLUSIVE,
    COLUMN_TIME, /* of a thread or a process */
    COLUMN_SHARE,
    COLUMN_BAR,
    COLUMN_WAITING,
    COLUMN_CPU,
    COLUMN_CALLS,
    COLUMN_MEAN,
    COLUMN_COUNT,
};

enum { MARK_UNCERTAIN = 1, MARK_OPEN = 2, MARK_UNTIMED = 4, MARK_LOWER_BOUND = 8 };

/* The suffix hangs to the right of the column, so that the digits of all rows line up. */
struct cell {
    char text[40];
    char suffix[3];
    unsigned marks;
};

const char *column_title(enum column column);

/* The time that comes first in the table, and that the share and the bar show. */
enum column leading_column(const struct report *report);

/* The leading time as a part of the report's total, from 0 to 1. */
double row_share(const struct report *report, const struct row *row);

/* Empty for COLUMN_BAR. */
struct cell cell_of(const struct report *report, const struct row *row, enum column column);

/* Appends one line's worth of text that explains the marks. */
void put_legend(struct buffer *out, unsigned marks);

#endif
