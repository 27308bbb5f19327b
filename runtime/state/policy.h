/* A function's policy says whether the hooks time it, only count it, or drop it. The writer decides
 * and stores them, and the hooks look them up anywhere, without a lock. */
#ifndef RUNTIME_STATE_POLICY_H
#define RUNTIME_STATE_POLICY_H

#include "runtime/platform/cpu.h"

enum policy {
    POLICY_UNKNOWN,
    POLICY_TIMED,
    POLICY_UNTIMED,
    POLICY_DROPPED, /* excluded, or skipped as tiny */
    POLICY_MASK = 3,
};

/* A key is a function's address. With this bit it is instead the address of a hook call that the
 * writer has tried to remove, so that no thread asks for that again. */
#define POLICY_SITE_BIT ((uint64_t)1 << 56)
/* The same, for a hook call that the writer has tried to remove because the process is dormant. */
#define POLICY_DORMANT_SITE_BIT ((uint64_t)1 << 57)
/* The same, for a hook call that the writer has tried to fuse. */
#define POLICY_UNFUSED_SITE_BIT ((uint64_t)1 << 58)
/* With this bit, a function is dropped if a lock that it takes is put down to its caller. */
#define POLICY_HOLDER_BIT ((uint64_t)1 << 59)
/* With one of the three bits from here, the trace has that mark of hooks/unwatched.h. */
#define POLICY_UNSEEN_SHIFT 53
/* A key with any bit from here up holds what patch/inlined_calls.h has found out. */
#define POLICY_FACT_SHIFT 60

/* The address of a hash table whose entries are a key followed by two bits of policy. The low six
 * bits hold the shift that turns a hash into an index, so one load gives both address and size. */
extern _Atomic uint64_t policy_table;

ALWAYS_INLINE _Atomic uint64_t *policy_probe(uint64_t table, uint64_t key, uint64_t *entry)
{
    _Atomic uint64_t *entries = (_Atomic uint64_t *)(table & ~(uint64_t)63);
    for (uint64_t index = key * 0x9e3779b97f4a7c15u >> (table & 63);;
         index = (index + 1) & UINT64_MAX >> (table & 63)) {
        *entry = atomic_load_explicit(&entries[index], memory_order_relaxed);
        if (LIKELY(*entry >> 2 == key) || *entry == 0)
            return &entries[index];
    }
}

ALWAYS_INLINE enum policy policy_of(uint64_t key)
{
    uint64_t entry;
    policy_probe(atomic_load_explicit(&policy_table, memory_order_acquire), key, &entry);
    return (enum policy)(entry & POLICY_MASK);
}

/* A quicker table for the x86 hooks, which has most keys with POLICY_UNTIMED. A key lies at the
 * index that its address gives, or beside it. */
enum { UNTIMED_SHORTCUTS = 1 << 14 };
extern _Atomic uint64_t policy_untimed[UNTIMED_SHORTCUTS] INTERNAL;

/* Gives one of a few keys a policy that policy_forget keeps. For before the table is created. */
void policy_pin(uint64_t key, enum policy policy);
bool policy_is_pinned(uint64_t key);

/* For the writer. policy_forget empties the table, and its first call creates it. Both return false
 * without memory. */
bool policy_set(uint64_t key, enum policy policy);
bool policy_forget(void);
/* For the writer. Makes the policy of all keys that have this bit unknown. */
void policy_forget_keys(uint64_t with_bit);

#endif
