/* The encoder's cache from the address of a function to its id in the trace. It has a small
 * direct-mapped array for the fast loops, and a hash table behind that. One thread at a time. */
#ifndef CORE_FORMAT_ENCODER_ADDRESS_IDS_H
#define CORE_FORMAT_ENCODER_ADDRESS_IDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the id of the function at an address, or 0 on failure. The cache asks only once for each
 * address. */
typedef uint32_t function_resolver(void *context, uint64_t address);

enum { RECENT_ADDRESSES = 1 << 14 };

struct address_ids {
    /* The addresses that were seen lately. Each item has an address in its upper 48 bits, as a slot
     * does, and the symbol of its event in the low 16. Item 0 stays 0, so that an exit, whose
     * address and symbol are both 0, is found like any entry. */
    uint64_t recent[RECENT_ADDRESSES];
    function_resolver *resolve;
    void *context;
    struct known_address *table;
    size_t capacity, count;
};

/* The memory of `ids` must be all zero. */
void address_ids_init(struct address_ids *ids, function_resolver *resolve, void *context);
void address_ids_deinit(struct address_ids *ids);
void address_ids_forget(struct address_ids *ids);

/* Takes over the table of a cache that knows at least the same addresses. False without memory. */
bool address_ids_learn(struct address_ids *ids, const struct address_ids *from);

/* Returns 0 on failure. It also puts the address into `recent`, unless the id does not fit in a
 * symbol or the address falls on item 0, which exits need. */
uint32_t address_ids_get(struct address_ids *ids, uint64_t address);

/* No two functions within the same 128 KiB of code get the same index. */
static inline size_t address_ids_recent_index(uint64_t address)
{
    return (size_t)(address / sizeof(uint64_t)) % RECENT_ADDRESSES;
}

#endif
