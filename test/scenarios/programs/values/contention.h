// Lets the holder of a lock wait until another thread waits for it.
#ifndef SCENARIOS_CONTENTION_H
#define SCENARIOS_CONTENTION_H

#include <string.h>

#include "../program.h"

// A thread that cannot have a lock leaves a mark in it, on every system. `announce` is raised once
// the holder has looked at the lock.
SHARED void await_waiter(const void *lock, size_t bytes, volatile int *announce)
{
    char before[64];
    memcpy(before, lock, bytes);
    WORK();
    *announce = *announce + 1;
    while (memcmp(before, lock, bytes) == 0) {
        sleep_ns(MS);
        WORK();
    }
}

#endif
