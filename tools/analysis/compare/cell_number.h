/* Reads whole numbers as spreadsheets write them, in any country's manner. Any thread. */
#ifndef TOOLS_ANALYSIS_COMPARE_CELL_NUMBER_H
#define TOOLS_ANALYSIS_COMPARE_CELL_NUMBER_H

#include <stdbool.h>

/* What the cells of one file prove about the point and the comma. All zero is nothing. */
struct notation {
    char decimal_mark, group_mark;
};

enum cell_reading {
    CELL_EXACT,
    CELL_ROUNDED,   /* 1.23E+11 */
    CELL_AMBIGUOUS, /* 30.000 */
    CELL_NO_NUMBER,
};

void notation_learn(struct notation *notation, const char *cell);

enum cell_reading cell_read_number(struct notation notation, const char *cell, double *number);

#endif
