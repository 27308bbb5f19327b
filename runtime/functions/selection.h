/* Decides which functions TRACE_INCLUDE and TRACE_EXCLUDE leave in. For the writer; the hooks ask
 * through the mailbox when they first meet a function. */
#ifndef RUNTIME_FUNCTIONS_SELECTION_H
#define RUNTIME_FUNCTIONS_SELECTION_H

#include "core/names/pattern.h"
#include "runtime/functions/naming.h"
#include "runtime/state/policy.h"

/* The policy of the function that holds an address, decided now if need be. */
enum policy selection_decide(struct naming *naming, uint64_t address);

/* The same, but an answer other than POLICY_DROPPED is taken afresh: for an address in the middle
 * of a function that may have been skipped since. */
enum policy selection_reconsider(struct naming *naming, uint64_t address);

/* Whether a pattern of any other setting matches a function or zone. */
bool selection_matches(struct pattern_list *list, const struct named_function *named);

/* As the process ends. Only the last process of a run says it, of the patterns that have matched in
 * none. `own_trace` is the descriptor of its trace. */
void selection_report_unused_patterns(int own_trace);

#endif
