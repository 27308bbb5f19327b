/* Lends a stack to a thread whose own may be all but used up. Any thread, and signal handlers. */
#ifndef RUNTIME_PLATFORM_SPARE_STACK_H
#define RUNTIME_PLATFORM_SPARE_STACK_H

#include <stdbool.h>

#ifdef _WIN32
enum { HAS_SPARE_STACKS = false };

static inline void spare_stack_call(void (*function)(void *), void *argument)
{
    function(argument);
}
#else
enum { HAS_SPARE_STACKS = true };

/* Signals are blocked meanwhile. The kernel would otherwise take an alternate stack for unused,
 * and put a second handler over the first. Without memory, the function runs where it is. */
void spare_stack_call(void (*function)(void *), void *argument);
#endif

#endif
