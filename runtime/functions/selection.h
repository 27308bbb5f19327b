/* Decides which functions are recorded under TRACE_INCLUDE and TRACE_EXCLUDE. Only the writer
 * thread calls it. A hook that meets a function for the first time asks the writer through the
 * mailbox. */
#ifndef RUNTIME_FUNCTIONS_SELECTION_H
#define RUNTIME_FUNCTIONS_SELECTION_H

#include "core/names/pattern.h"
#include "runtime/functions/naming.h"
#include "runtime/state/policy.h"

/* Returns the policy of the function that holds an address, and decides it if that has not happened
 * yet. */
enum policy selection_decide(struct naming *naming, uint64_t address);

/* Like selection_decide, but it checks again whether the function has been skipped. An address in
 * the middle of a function has a cached policy of its own, which may be older than the skipping. */
enum policy selection_reconsider(struct naming *naming, uint64_t address);

/* Tells whether a function or zone matches a list of patterns, such as that of a trigger. */
bool selection_matches(struct pattern_list *list, const struct named_function *named);

/* Warns of the patterns that matched no function. Call it as the process ends. Only the last
 * process of a run warns, and only of patterns that matched in none of the run's processes.
 * `own_trace` is the descriptor of this process's trace. */
void selection_report_unused_patterns(int own_trace);

/* Whether TRACE_MODULES names the module. */
bool selection_has_module(const struct module *module);

#endif
