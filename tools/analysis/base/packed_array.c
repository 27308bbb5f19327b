#include "tools/analysis/base/packed_array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

enum { BLOCK_ITEMS = 64, MASK_WORDS = PACKED_MAX_ITEM_BYTES / 64 };

/* A block holds neighbouring items. It stores only the bytes that are not 0 in at least one of
 * them, and each item takes that many bytes of `data`, which is the `stride`. */
struct packed_block {
    uint64_t present;            /* a bit for each item */
    uint64_t stored[MASK_WORDS]; /* a bit for each byte of an item */
    size_t stride;
    uint8_t data[];
};

void packed_array_deinit(struct packed_array *array)
{
    for (size_t i = 0; i < array->block_count; i++)
        free(array->blocks[i]);
    free((void *)array->blocks);
    *array = (struct packed_array){.item_bytes = array->item_bytes};
}

static void unpack(const struct packed_block *block, size_t place, uint8_t *item)
{
    const uint8_t *from = block->data + place * block->stride;
    for (size_t word = 0; word < MASK_WORDS; word++)
        for (uint64_t bits = block->stored[word]; bits; bits &= bits - 1)
            item[word * 64 + (size_t)__builtin_ctzll(bits)] = *from++;
}

static void pack(struct packed_block *block, size_t place, const uint8_t *item)
{
    uint8_t *to = block->data + place * block->stride;
    for (size_t word = 0; word < MASK_WORDS; word++)
        for (uint64_t bits = block->stored[word]; bits; bits &= bits - 1)
            *to++ = item[word * 64 + (size_t)__builtin_ctzll(bits)];
    block->present |= (uint64_t)1 << place;
}

/* Returns the block that holds an item, or NULL if the item is not there. */
static struct packed_block *block_with(const struct packed_array *array, size_t index)
{
    struct packed_block *block =
        index / BLOCK_ITEMS < array->block_count ? array->blocks[index / BLOCK_ITEMS] : NULL;
    return block && block->present >> index % BLOCK_ITEMS & 1 ? block : NULL;
}

void *packed_array_get(const struct packed_array *array, size_t index, void *item)
{
    const struct packed_block *block = block_with(array, index);
    memset(item, 0, array->item_bytes);
    if (block)
        unpack(block, index % BLOCK_ITEMS, item);
    return item;
}

void *packed_array_take(struct packed_array *array, size_t index, void *item)
{
    packed_array_get(array, index, item);
    struct packed_block *block = block_with(array, index);
    if (block)
        block->present ^= (uint64_t)1 << index % BLOCK_ITEMS;
    if (block && !block->present) {
        free(block);
        array->blocks[index / BLOCK_ITEMS] = NULL;
    }
    return item;
}

/* Returns a bit for each of eight bytes that is not 0. The addition carries into the top bit of
 * such a byte, and the multiplication gathers those top bits. */
static uint64_t bytes_in_use(const uint8_t *bytes)
{
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    uint64_t top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
    return top_bits * 0x0002040810204081 >> 56;
}

/* Returns a copy of `old`, which may be NULL, that stores the bytes in the mask `stored`. */
static struct packed_block *widened(const struct packed_block *old, const uint64_t *stored)
{
    size_t stride = 0;
    for (size_t word = 0; word < MASK_WORDS; word++)
        stride += (size_t)__builtin_popcountll(stored[word]);
    struct packed_block *block = malloc(sizeof *block + BLOCK_ITEMS * stride);
    if (!block)
        return NULL;
    block->present = 0;
    block->stride = stride;
    memcpy(block->stored, stored, sizeof block->stored);
    uint8_t item[PACKED_MAX_ITEM_BYTES] = {0};
    for (uint64_t left = old ? old->present : 0; left; left &= left - 1) {
        unpack(old, (size_t)__builtin_ctzll(left), item);
        pack(block, (size_t)__builtin_ctzll(left), item);
    }
    return block;
}

static bool cover(struct packed_array *array, size_t number)
{
    if (number < array->block_count)
        return true;
    size_t count = 2 * number + 1;
    void *blocks = memory_resize((void *)array->blocks, array->block_count * sizeof(void *),
                                 count * sizeof(void *));
    if (blocks)
        *array = (struct packed_array){array->item_bytes, (struct packed_block **)blocks, count};
    return blocks != NULL;
}

bool packed_array_put(struct packed_array *array, size_t index, const void *item)
{
    if (!cover(array, index / BLOCK_ITEMS))
        return false;
    struct packed_block **block = &array->blocks[index / BLOCK_ITEMS];
    uint64_t stored[MASK_WORDS];
    bool fits = *block != NULL;
    for (size_t word = 0, at = 0; word < MASK_WORDS; word++) {
        uint64_t earlier = *block ? (*block)->stored[word] : 0, bits = earlier;
        for (; at < array->item_bytes && at / 64 == word; at += 8)
            bits |= bytes_in_use((const uint8_t *)item + at) << at % 64;
        stored[word] = bits;
        fits &= bits == earlier;
    }
    if (!fits) {
        struct packed_block *wider = widened(*block, stored);
        if (!wider)
            return false;
        free(*block);
        *block = wider;
    }
    pack(*block, index % BLOCK_ITEMS, item);
    return true;
}

void packed_array_visit_using(const struct packed_array *array, size_t offset, size_t bytes,
                              void (*visit)(void *item, void *context), void *context)
{
    for (size_t number = 0; number < array->block_count; number++) {
        const struct packed_block *block = array->blocks[number];
        bool is_used = false;
        for (size_t at = offset; block && at < offset + bytes; at++)
            is_used |= block->stored[at / 64] >> at % 64 & 1;
        uint64_t item[PACKED_MAX_ITEM_BYTES / sizeof(uint64_t)];
        for (size_t i = 0; is_used && i < BLOCK_ITEMS; i++)
            visit(packed_array_get(array, number * BLOCK_ITEMS + i, item), context);
    }
}
