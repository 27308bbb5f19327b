/* What unwind.c needs of each system, and what it lends them. Safe in a signal handler. */
#ifndef RUNTIME_PLATFORM_UNWIND_RULES_H
#define RUNTIME_PLATFORM_UNWIND_RULES_H

#include "runtime/platform/unwind.h"

struct unwind_rule unwind_find_rule(const struct machine_frame *frame);

/* Whether a handler returns here. */
bool unwind_is_signal_return(uint64_t pc);

/* That code has two instructions, and a further signal may come after the first, of this size. */
extern const unsigned unwind_signal_return_step;

/* For a frame whose rule is UNWIND_SIGNAL. */
enum unwind_result unwind_over_signal(struct machine_frame *frame);

/* False for one that was planted. */
bool unwind_is_return_address(uint64_t pc);

#endif
