/* Tells which line a row of --by-line is about. The row's `function` is the one that has the line.
 */
#ifndef TOOLS_ANALYSIS_VIEWS_BY_LINE_H
#define TOOLS_ANALYSIS_VIEWS_BY_LINE_H

#include "tools/analysis/report/report.h"

struct source_place {
    const char *file; /* NULL for the part of a function's time whose lines are unknown */
    uint32_t line;
};

struct source_place row_source_place(const struct report *report, const struct row *row);

#endif
