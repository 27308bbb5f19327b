// Lets the holder of a lock wait until another thread waits for it.
#ifndef SCENARIOS_CONTENTION_H
#define SCENARIOS_CONTENTION_H

#include <string.h>

#include "../program.h"

// A thread that cannot have a lock leaves a mark in it, on every system. `announce` is set once
// the holder has looked at the lock.
SHARED void await_waiter(const void *lock, size_t bytes, volatile int *announce)
{
    char before[64];
    memcpy(before, lock, bytes);
    __atomic_add_fetch(announce, 1, __ATOMIC_SEQ_CST);
    while (memcmp(before, lock, bytes) == 0) {
        sleep_ns(MS);
        WORK();
    }
}

#endif
