#include "tools/analysis/compare/saved/cell_number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"

enum { MAX_BYTES = 64, GROUP_DIGITS = 3 };

static const char DIGITS[] = "0123456789";

/* Copies a cell without the marks that can only separate groups of digits: spaces, including
 * non-breaking ones, and apostrophes. */
static bool compact(const char *cell, char text[MAX_BYTES])
{
    static const char *const MARKS[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    size_t bytes = 0;
    for (cell += *cell == '+'; *cell && bytes < MAX_BYTES - 1;) {
        const char *start = cell;
        for (size_t i = 0; i < COUNT_OF(MARKS) && cell == start; i++)
            if (strncmp(cell, MARKS[i], strlen(MARKS[i])) == 0)
                cell += strlen(MARKS[i]);
        if (cell == start)
            text[bytes++] = *cell++;
    }
    text[bytes] = '\0';
    return !*cell && strspn(text, DIGITS) > 0;
}

/* Works out what a cell proves about the point and the comma. All numbers in a report are whole, so
 * the point in 1.234 must separate thousands. 1.000 could be read either way, and proves
 * nothing. */
static struct notation notation_of(const char *text)
{
    size_t leading = strspn(text, DIGITS);
    char first = text[leading];
    if (first != '.' && first != ',')
        return (struct notation){0};
    char other = first == '.' ? ',' : '.';
    const char *rest = text + leading + 1;
    if (strchr(rest, first) || strchr(rest, other))
        return (struct notation){other, first};
    if (leading > GROUP_DIGITS || text[0] == '0' || strlen(rest) != GROUP_DIGITS ||
        strspn(rest, DIGITS) != GROUP_DIGITS)
        return (struct notation){first, other};
    return strcmp(rest, "000") == 0 ? (struct notation){0} : (struct notation){other, first};
}

void notation_learn(struct notation *notation, const char *cell)
{
    char text[MAX_BYTES];
    if (!notation->decimal_mark && compact(cell, text))
        *notation = notation_of(text);
}

/* Rewrites the text in the form that strtod reads. Indian numbers have groups of two digits, but
 * their last group has three like any other. */
static bool drop_groups(char *text, struct notation notation)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        if (*at != notation.group_mark) {
            *out++ = (char)(*at == notation.decimal_mark ? '.' : *at);
            continue;
        }
        size_t digits = strspn(at + 1, DIGITS);
        if (digits != GROUP_DIGITS && (digits != 2 || at[3] != notation.group_mark))
            return false;
    }
    *out = '\0';
    return true;
}

enum cell_reading cell_read_number(struct notation notation, const char *cell, double *number)
{
    char text[MAX_BYTES], *end;
    if (!compact(cell, text) || text[strspn(text, "0123456789.,eE+-")])
        return CELL_NO_NUMBER;
    struct notation own = notation_of(text);
    if (own.decimal_mark && own.decimal_mark != notation.decimal_mark)
        return CELL_AMBIGUOUS;
    if (!notation.decimal_mark && strpbrk(text, ".,"))
        return CELL_AMBIGUOUS;
    if (!drop_groups(text, notation))
        return CELL_NO_NUMBER;
    *number = strtod(text, &end);
    if (*end || *number > 0x1p64)
        return CELL_NO_NUMBER;
    const char *exponent = strpbrk(text, "eE"), *point = strchr(text, '.');
    long decimals = exponent && point ? (long)(exponent - point - 1) : 0;
    if (exponent && strtol(exponent + 1, NULL, 10) > decimals)
        return CELL_ROUNDED;
    return *number == floor(*number) ? CELL_EXACT : CELL_ROUNDED;
}
