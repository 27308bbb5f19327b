/* Tells whether a slow path may use the stack that its hook was called on. An alternate signal
 * stack may have just enough room for its handler. Asking the kernel would cost every slow path a
 * system call, so this goes by what is known of the stack, and in doubt says no. For the hooks. */
#ifndef RUNTIME_HOOKS_HEADROOM_H
#define RUNTIME_HOOKS_HEADROOM_H

#include "runtime/hooks/local.h"

/* It needs next to no stack itself. */
bool headroom_is_certain(const struct hook_call *call);

/* On a spare stack, for a call that was in doubt: remembers its place unless it is in a handler. */
void headroom_learn(const struct hook_call *call);

#endif
