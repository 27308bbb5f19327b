/* A sheet is a saved report after parsing, whether it was JSON or CSV: the rows, with the columns
 * that a comparison needs. For saved_report.c and the two parsers. */
#ifndef TOOLS_ANALYSIS_COMPARE_SAVED_SHEET_H
#define TOOLS_ANALYSIS_COMPARE_SAVED_SHEET_H

#include "tools/analysis/compare/run.h"

/* The columns begin with those of enum figure. The other numbers follow, and then the texts. */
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
    size_t number; /* the row's position in the file, for messages */
};

struct sheet {
    const char *name;
    struct arena *arena; /* owns the text of the rows */
    struct buffer *error;

    struct buffer rows;
    bool has_column[SHEET_COLUMNS];
    const char *shortfall; /* what the trace lacked according to a JSON report, or NULL */
    bool is_rounded;       /* a spreadsheet has dropped digits of a time */
};

/* Parses the contents of a file, which may be JSON or CSV, in UTF-8 or UTF-16. */
bool sheet_parse(struct sheet *sheet, struct span contents);

/* These two need UTF-8 that ends with a NUL. */
bool sheet_parse_json(struct sheet *sheet, struct span text);
bool sheet_parse_csv(struct sheet *sheet, struct span text);

/* Appends the file's name and the message to the error, and returns false. */
__attribute__((format(printf, 2, 3))) bool sheet_fail(struct sheet *sheet, const char *format, ...);

static inline bool sheet_column_is_flag(size_t column)
{
    return column == FIGURE_LOWER_BOUND || column == SHEET_COMPLETE;
}

#endif
