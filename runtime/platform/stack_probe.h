/* Makes a stack overflow strike now, and not while signals are blocked or a lock is held. */
#ifndef RUNTIME_PLATFORM_STACK_PROBE_H
#define RUNTIME_PLATFORM_STACK_PROBE_H

#include <stddef.h>

/* `bytes` is more than the runtime's own frames need. */
__attribute__((noinline, unused)) static void stack_probe(size_t bytes)
{
    volatile char room[bytes];
    room[0] = 0;
    (void)room[0];
}

#endif
