/* Touches the stack ahead, so that an overflow strikes at once, and not later while signals are
 * blocked or a lock is held. Safe anywhere. */
#ifndef RUNTIME_PLATFORM_STACK_PROBE_H
#define RUNTIME_PLATFORM_STACK_PROBE_H

#include <stddef.h>

/* `bytes` must be more than the runtime's own frames will need. */
__attribute__((noinline, unused)) static void stack_probe(size_t bytes)
{
    volatile char room[bytes];
    room[0] = 0;
    (void)room[0];
}

#endif
