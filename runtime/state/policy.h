/* What the hooks do with each function when filters or TRACE_TINY are set. The writer decides and
 * stores; the hooks look up, anywhere, without a lock. */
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

/* Keys are addresses. With this bit, a key is a hook call that the writer has tried to remove. */
#define POLICY_SITE_BIT ((uint64_t)1 << 56)
/* The same, for a dormant process. */
#define POLICY_DORMANT_SITE_BIT ((uint64_t)1 << 57)

/* The table's address, with the shift that turns a hash into an index in its low six bits. */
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

/* A copy of most POLICY_UNTIMED keys for the x86 hooks, each in its own place or the neighbouring
 * one. A fork wipes it, which keeps a child's untimed entries out of its parent's ring buffer. */
enum { UNTIMED_SHORTCUTS = 1 << 14 };
extern _Atomic uint64_t policy_untimed[UNTIMED_SHORTCUTS] INTERNAL;

/* For the writer. The first call of policy_forget creates the table. False without memory. */
bool policy_set(uint64_t key, enum policy policy);
bool policy_forget(void);
void policy_forget_keys(uint64_t with_bit);

#endif
