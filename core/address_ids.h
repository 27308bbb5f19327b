/* Remembers which function is at which address, for the encoder. One thread at a time. */
#ifndef CORE_ADDRESS_IDS_H
#define CORE_ADDRESS_IDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives the id of the function at an address, or 0 on failure. Asked once per address. */
typedef uint32_t function_resolver(void *context, uint64_t address);

/* All that the encoder needs for an entry or an exit, so that both take one branch-free path. */
struct recent_address {
    uint64_t address;
    uint16_t symbol, frame;
    int32_t depth_step;
};

enum { RECENT_ADDRESSES = 1 << 13 };

struct address_ids {
    struct recent_address recent[RECENT_ADDRESSES];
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

/* Functions start 16 bytes apart or more, so those of 128 KiB of code do not collide. */
static inline struct recent_address *address_ids_recent(struct address_ids *ids, uint64_t address)
{
    size_t offset = address & (sizeof ids->recent - sizeof *ids->recent);
    return (struct recent_address *)((char *)ids->recent + offset);
}

#endif
