/* What unwind.c needs of each system, and what it lends them. Safe in a signal handler. */
#ifndef RUNTIME_PLATFORM_UNWIND_RULES_H
#define RUNTIME_PLATFORM_UNWIND_RULES_H

#include "runtime/platform/unwind.h"

struct unwind_rule unwind_find_rule(const struct machine_frame *frame);

/* Whether this is the address of the code that a signal handler returns to. */
bool unwind_is_signal_return(uint64_t pc);

/* The code that a handler returns to has two instructions, and a further signal may come between
 * them. This is the size of the first. */
extern const unsigned unwind_signal_return_step;

/* Moves a frame whose rule is UNWIND_SIGNAL to the code that the signal interrupted. */
enum unwind_result unwind_over_signal(struct machine_frame *frame);

/* False for an address that no call left on the stack, such as the one that starts a fiber. */
bool unwind_is_return_address(uint64_t pc);

#endif
