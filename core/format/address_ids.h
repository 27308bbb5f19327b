/* Remembers which function is at which address, for the encoder. One thread at a time. */
#ifndef CORE_FORMAT_ADDRESS_IDS_H
#define CORE_FORMAT_ADDRESS_IDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives the id of the function at an address, or 0 on failure. Asked once per address. */
typedef uint32_t function_resolver(void *context, uint64_t address);

enum { RECENT_ADDRESSES = 1 << 14 };

struct address_ids {
    /* Like slots, with an event's symbol in the low 16 bits. The first is 0, which makes an exit a
     * hit like any other. */
    uint64_t recent[RECENT_ADDRESSES];
    function_resolver *resolve;
    void *context;
    struct known_address *table;
    size_t capacity, count;
};

/* On zeroed memory. */
void address_ids_init(struct address_ids *ids, function_resolver *resolve, void *context);
void address_ids_deinit(struct address_ids *ids);
void address_ids_forget(struct address_ids *ids);

/* 0 on failure. Afterwards the address is recent, unless its id is too large or it would displace
 * the exit's. */
uint32_t address_ids_get(struct address_ids *ids, uint64_t address);

/* The functions in 128 KiB of code do not collide. */
static inline size_t address_ids_recent_index(uint64_t address)
{
    return (size_t)(address / sizeof(uint64_t)) % RECENT_ADDRESSES;
}

#endif
