/* Parses a rule of --fail-if, which has the form [PATTERN:]METRIC>LIMIT. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_RULE_H
#define TOOLS_ANALYSIS_COMPARE_RULE_H

#include "core/names/pattern.h"
#include "tools/analysis/compare/comparison.h"

enum limit_kind {
    LIMIT_ABSOLUTE, /* 2ms */
    LIMIT_ADDED,    /* +2ms */
    LIMIT_RELATIVE, /* +10% */
};

struct rule {
    const char *text;
    struct pattern_list patterns; /* empty if the rule is for every function */
    enum metric metric;
    enum limit_kind kind;
    double limit; /* calls, nanoseconds or percent */
};

/* The text must outlive the rule. On failure, the reason is appended to `error`. Call rule_deinit
 * either way. */
bool rule_init(struct rule *rule, const char *text, struct buffer *error);
void rule_deinit(struct rule *rule);

#endif
