#include "runtime/state/policy.h"

#include "runtime/platform/os.h"

/* The table is kept sparse, since a collision costs a mispredicted branch on every call. */
enum { FIRST_ORDER = 12, ENTRIES_PER_KEY = 8 };

_Atomic uint64_t policy_table;
_Atomic uint64_t policy_untimed[UNTIMED_SHORTCUTS];

static uint64_t key_count;

enum { PINNED_KEYS = 6 };
static uint64_t pinned[PINNED_KEYS]; /* as entries of the table */
static size_t pinned_count;

static uint64_t entry_count(uint64_t table)
{
    return (UINT64_MAX >> (table & 63)) + 1;
}

static _Atomic uint64_t *entries_of(uint64_t table)
{
    return (_Atomic uint64_t *)(table & ~(uint64_t)63);
}

/* Replaces `from` by `to`, if `from` is in one of the key's two places in policy_untimed. */
static void swap_shortcut(uint64_t key, uint64_t from, uint64_t to)
{
    size_t index = key / sizeof *policy_untimed % UNTIMED_SHORTCUTS;
    index ^= policy_untimed[index] != from;
    if (policy_untimed[index] == from)
        policy_untimed[index] = to;
}

/* An outgrown table stays mapped, since a hook may be reading it. */
static bool grow(void)
{
    uint64_t old = policy_table;
    uint64_t shift = old ? (old & 63) - 1 : 64 - FIRST_ORDER;
    void *memory = os_map(entry_count(shift) * sizeof(uint64_t));
    if (!memory)
        return false;
    uint64_t table = (uintptr_t)memory | shift;
    for (uint64_t i = 0; old && i < entry_count(old); i++) {
        uint64_t entry = entries_of(old)[i];
        uint64_t vacant;
        if (entry)
            *policy_probe(table, entry >> 2, &vacant) = entry;
    }
    policy_table = table;
    return true;
}

bool policy_set(uint64_t key, enum policy policy)
{
    if (key_count * ENTRIES_PER_KEY >= entry_count(policy_table) && !grow())
        return false;
    uint64_t before;
    *policy_probe(policy_table, key, &before) = key << 2 | policy;
    key_count += before == 0;
    swap_shortcut(key, key, 0);
    if (policy == POLICY_UNTIMED)
        swap_shortcut(key, 0, key);
    return true;
}

void policy_pin(uint64_t key, enum policy policy)
{
    if (pinned_count < PINNED_KEYS)
        pinned[pinned_count++] = key << 2 | policy;
}

bool policy_is_pinned(uint64_t key)
{
    for (size_t i = 0; i < pinned_count; i++)
        if (pinned[i] >> 2 == key)
            return true;
    return false;
}

bool policy_forget(void)
{
    if (!policy_table && !grow())
        return false;
    uint64_t table = policy_table;
    for (uint64_t i = 0; i < entry_count(table); i++) {
        uint64_t entry = entries_of(table)[i];
        if (entry) {
            swap_shortcut(entry >> 2, entry >> 2, 0);
            entries_of(table)[i] = 0;
        }
    }
    key_count = 0;
    for (size_t i = 0; i < pinned_count; i++)
        policy_set(pinned[i] >> 2, (enum policy)(pinned[i] & POLICY_MASK));
    return true;
}

/* The keys stay in the table, since a search for another key may have to pass them. */
void policy_forget_keys(uint64_t with_bit)
{
    uint64_t table = policy_table;
    for (uint64_t i = 0; i < entry_count(table); i++)
        if (entries_of(table)[i] >> 2 & with_bit)
            entries_of(table)[i] &= ~(uint64_t)POLICY_MASK;
}
