/* A mutex for the runtime's slow paths. All zero is unlocked. The holder must have signals blocked
 * and must not call the C library, since either could run a hook that wants the same lock. */
#ifndef RUNTIME_STATE_LOCK_H
#define RUNTIME_STATE_LOCK_H

#include "runtime/platform/os.h"

struct lock {
    _Atomic uint32_t word;
};

enum { LOCK_FREE, LOCK_HELD, LOCK_CONTENDED };
enum { LOCK_PATIENCE_S = 1 };

static inline bool lock_try(struct lock *lock)
{
    uint32_t expected = LOCK_FREE;
    return atomic_compare_exchange_strong(&lock->word, &expected, LOCK_HELD);
}

static inline void lock_take(struct lock *lock)
{
    if (lock_try(lock))
        return;
    /* If the writer has died, it may have held this lock. After some patience the caller then takes
     * the lock regardless. */
    for (uint64_t end_ns = 0; atomic_exchange(&lock->word, LOCK_CONTENDED) != LOCK_FREE;) {
        if (os_hidden_thread_has_died() && !end_ns)
            end_ns = os_monotonic_ns() + LOCK_PATIENCE_S * NS_PER_S;
        if (end_ns && os_monotonic_ns() >= end_ns)
            return;
        os_wait(&lock->word, LOCK_CONTENDED, LOCK_PATIENCE_S * NS_PER_S);
    }
}

static inline void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->word, LOCK_FREE) == LOCK_CONTENDED)
        os_wake(&lock->word, 1);
}

static inline bool lock_is_held(const struct lock *lock)
{
    return lock->word != LOCK_FREE;
}

#endif
