/* Holds a comparison against the rules of --fail-if. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_GATE_H
#define TOOLS_ANALYSIS_COMPARE_GATE_H

#include "tools/analysis/compare/rule.h"

enum finding_kind {
    FINDING_BREACH,
    FINDING_INCOMPLETE, /* a run is not whole, which does not pass either */
    FINDING_UNDECIDED,  /* a rule matches nothing, or asks for what the data cannot tell */
    FINDING_NOTE,       /* a limit of what passing means */
};

struct finding {
    enum finding_kind kind;
    const char *rule;    /* or NULL */
    const char *subject; /* a function or a path, or NULL */
    const char *text;    /* a sentence without a full stop */
    double excess;       /* of a breach, to put the worst first */
};

enum gate_result { GATE_PASSED, GATE_FAILED, GATE_UNDECIDED };

struct gate {
    enum gate_result result;
    const struct rule *rules;
    size_t rule_count;
    struct finding *findings; /* the failures rule by rule, then the notes */
    size_t finding_count, failure_count;
    struct arena *arena;
};

/* False without memory. Either way the gate needs gate_deinit. */
bool gate_init(struct gate *gate, const struct comparison *comparison, struct rule *rules,
               size_t rule_count);
void gate_deinit(struct gate *gate);

/* Appends all of a finding as one unescaped sentence. */
void finding_describe(struct buffer *out, const struct finding *finding);

#endif
