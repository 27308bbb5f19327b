/* The performance gate: checks a comparison against the rules of --fail-if, and lists what it
 * finds. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_GATE_H
#define TOOLS_ANALYSIS_COMPARE_GATE_H

#include "tools/analysis/compare/rule.h"

enum finding_kind {
    FINDING_BREACH,
    FINDING_INCOMPLETE, /* a run is incomplete, which also fails the gate */
    FINDING_UNDECIDED,  /* a rule matches nothing, or asks for what the data cannot tell */
    FINDING_NOTE,       /* the gate's result holds, but with a caveat */
};

struct finding {
    enum finding_kind kind;
    const char *rule;    /* the rule's text, or NULL */
    const char *subject; /* a function or a path, or NULL */
    const char *text;    /* a sentence without a full stop */
    double excess;       /* how far a breach exceeds its limit, for sorting the worst first */
};

enum gate_result { GATE_PASSED, GATE_FAILED, GATE_UNDECIDED };

struct gate {
    enum gate_result result;
    const struct rule *rules;
    size_t rule_count;
    struct finding *findings; /* the failures, rule by rule, followed by the notes */
    size_t finding_count, failure_count;
    struct arena *arena;
};

/* Checks the rules. Returns false without memory. Call gate_deinit either way. */
bool gate_init(struct gate *gate, const struct comparison *comparison, struct rule *rules,
               size_t rule_count);
void gate_deinit(struct gate *gate);

/* Appends a finding as one sentence with its rule and subject. Names in it are not escaped. */
void finding_describe(struct buffer *out, const struct finding *finding);

#endif
