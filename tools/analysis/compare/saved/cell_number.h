/* Reads whole numbers from the cells of a CSV file that a spreadsheet has saved, in the notation of
 * any country. Call notation_learn for all cells first. Any thread. */
#ifndef TOOLS_ANALYSIS_COMPARE_SAVED_CELL_NUMBER_H
#define TOOLS_ANALYSIS_COMPARE_SAVED_CELL_NUMBER_H

#include <stdbool.h>

/* What the cells of one file have shown about the point and the comma. A mark is 0 while
 * unknown. */
struct notation {
    char decimal_mark, group_mark;
};

enum cell_reading {
    CELL_EXACT,
    CELL_ROUNDED,   /* such as 1.23E+11 */
    CELL_AMBIGUOUS, /* such as 30.000, if no other cell shows what the point means */
    CELL_NO_NUMBER,
};

void notation_learn(struct notation *notation, const char *cell);

enum cell_reading cell_read_number(struct notation notation, const char *cell, double *number);

#endif
