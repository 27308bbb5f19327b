/* A rule of --fail-if, [PATTERN:]METRIC>LIMIT, and its parser. One thread at a time. */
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
    struct pattern_list patterns; /* none for every function */
    enum metric metric;
    enum limit_kind kind;
    double limit; /* calls, nanoseconds or percent */
};

/* The text must outlive the rule. On failure it appends why to `error`. Either way the rule needs
 * rule_deinit. */
bool rule_init(struct rule *rule, const char *text, struct buffer *error);
void rule_deinit(struct rule *rule);

#endif
