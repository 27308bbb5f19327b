#include "core/format/encoder/address_ids.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/format/format.h"
#include "core/format/slot.h"

enum { FIRST_CAPACITY = 256 };

/* An entry of the hash table. It is free while its address is 0. */
struct known_address {
    uint64_t address;
    uint32_t id;
};

void address_ids_init(struct address_ids *ids, function_resolver *resolve, void *context)
{
    ids->resolve = resolve;
    ids->context = context;
}

void address_ids_deinit(struct address_ids *ids)
{
    if (ids->table)
        memory_resize(ids->table, ids->capacity * sizeof *ids->table, 0);
    ids->table = NULL;
    ids->capacity = ids->count = 0;
}

void address_ids_forget(struct address_ids *ids)
{
    address_ids_deinit(ids);
    memset(ids->recent, 0, sizeof ids->recent);
}

bool address_ids_learn(struct address_ids *ids, const struct address_ids *from)
{
    if (ids->count >= from->count)
        return true;
    address_ids_deinit(ids);
    ids->table = memory_resize(NULL, 0, from->capacity * sizeof *ids->table);
    if (!ids->table)
        return false;
    memcpy(ids->table, from->table, from->capacity * sizeof *ids->table);
    ids->capacity = from->capacity;
    ids->count = from->count;
    return true;
}

static struct known_address *probe(struct known_address *table, size_t capacity, uint64_t address)
{
    for (size_t index = (size_t)(address * 0x9e3779b97f4a7c15u >> 32);; index++) {
        struct known_address *known = &table[index & (capacity - 1)];
        if (!known->address || known->address == address)
            return known;
    }
}

static bool grow(struct address_ids *ids)
{
    size_t capacity = ids->capacity ? ids->capacity * 2 : FIRST_CAPACITY;
    struct known_address *table = memory_resize(NULL, 0, capacity * sizeof *table);
    if (!table)
        return false;
    for (size_t i = 0; i < ids->capacity; i++)
        if (ids->table[i].address)
            *probe(table, capacity, ids->table[i].address) = ids->table[i];
    if (ids->table)
        memory_resize(ids->table, ids->capacity * sizeof *table, 0);
    ids->table = table;
    ids->capacity = capacity;
    return true;
}

uint32_t address_ids_get(struct address_ids *ids, uint64_t address)
{
    if (ids->count * 2 >= ids->capacity && !grow(ids))
        return 0;
    struct known_address *known = probe(ids->table, ids->capacity, address);
    if (!known->address) {
        uint32_t id = ids->resolve(ids->context, address);
        if (id == 0)
            return 0;
        *known = (struct known_address){address, id};
        ids->count++;
    }
    uint32_t symbol = known->id + EVENT_FIRST_FUNCTION;
    if (symbol <= UINT16_MAX && address_ids_recent_index(address))
        ids->recent[address_ids_recent_index(address)] = address << SLOT_VALUE_SHIFT | symbol;
    return known->id;
}
