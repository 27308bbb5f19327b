/* A saved report as its parser leaves it: the columns that matter here, row by row. For
 * saved_report.c and its parsers. */
#ifndef TOOLS_ANALYSIS_COMPARE_SHEET_H
#define TOOLS_ANALYSIS_COMPARE_SHEET_H

#include "tools/analysis/compare/run.h"

/* The figures come first, then other numbers, then text. */
enum sheet_column {
    SHEET_ID = FIGURE_COUNT,
    SHEET_PARENT,
    SHEET_DEPTH,
    SHEET_LINE,
    SHEET_RUNS,
    SHEET_OMITTED_ROWS,
    SHEET_COMPLETE,
    SHEET_FUNCTION,
    SHEET_SIGNATURE,
    SHEET_MODULE,
    SHEET_FILE,
    SHEET_KIND,
    SHEET_COLUMNS,
};

extern const char *const SHEET_COLUMN_NAMES[SHEET_COLUMNS];

struct sheet_row {
    double numbers[SHEET_FUNCTION];                    /* NAN when unknown */
    const char *texts[SHEET_COLUMNS - SHEET_FUNCTION]; /* NULL when unknown */
    size_t number;                                     /* for messages */
};

struct sheet {
    const char *name;
    struct arena *arena; /* for the text */
    struct buffer *error;

    struct buffer rows;
    bool has_column[SHEET_COLUMNS];
    const char *shortfall; /* what a JSON heading says that the trace lacks, or NULL */
    bool is_rounded;       /* a time has lost digits */
};

/* Takes a file's contents, as JSON or CSV, and in UTF-8 or UTF-16. */
bool sheet_parse(struct sheet *sheet, struct span contents);

/* These take terminated UTF-8. */
bool sheet_parse_json(struct sheet *sheet, struct span text);
bool sheet_parse_csv(struct sheet *sheet, struct span text);

/* Appends the file's name and the message to the error, and returns false. */
__attribute__((format(printf, 2, 3))) bool sheet_fail(struct sheet *sheet, const char *format, ...);

static inline bool sheet_column_is_flag(size_t column)
{
    return column == FIGURE_LOWER_BOUND || column == SHEET_COMPLETE;
}

#endif
