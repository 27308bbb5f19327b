/* A condition of --where, such as `size>4096`, selects calls by one of their values. One thread at
 * a time. */
#ifndef TOOLS_ANALYSIS_REPORT_SELECTION_CONDITIONS_H
#define TOOLS_ANALYSIS_REPORT_SELECTION_CONDITIONS_H

#include "tools/analysis/sources/symbolizer.h"

enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4 };

struct condition {
    char name[80];
    unsigned accepted; /* of the IS_ bits */
    const char *text;  /* what the value is compared with */
    bool has_number;
    long double number;
};

/* The text must outlive the condition. Returns what is wrong with it, or NULL. */
const char *condition_parse(struct condition *condition, const char *text);

struct conditions {
    struct buffer list; /* of struct condition, which all have to hold */
    struct symbolizer *symbolizer;
};

/* From here on, the cursors of the symbolizer's profile give only the calls that meet the
 * conditions. Returns why they cannot be applied, or NULL. */
const char *conditions_apply(struct conditions *conditions, struct symbolizer *symbolizer);

/* Returns NULL if some function has a value of this name, and otherwise a sentence that says which
 * there are. */
const char *explain_unknown_value(struct symbolizer *symbolizer, const char *option,
                                  const char *name);

#endif
