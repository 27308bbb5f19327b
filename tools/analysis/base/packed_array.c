#include "tools/analysis/base/packed_array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

enum { BLOCK_ITEMS = 64, UNIT_BYTES = 4, UNITS = PACKED_MAX_ITEM_BYTES / UNIT_BYTES };

/* Widening a block moves all its items. Where memory hardly matters, in so many blocks at the start
 * of an array, a new block therefore starts as wide as the last one that was widened. */
enum { GENEROUS_BLOCKS = 1024 };

_Static_assert(UNITS == 64, "a layout has a bit for each unit");

/* A block holds neighbouring items, and each takes `stride` bytes of its data. Units are copied
 * whole, so the data has room for one more. */
struct packed_block {
    uint64_t present; /* a bit for each item */
    struct packed_layout layout;
    uint32_t stride;
    uint8_t data[];
};

void packed_array_deinit(struct packed_array *array)
{
    for (size_t i = 0; i < array->block_count; i++)
        free(array->blocks[i]);
    free((void *)array->blocks);
    *array = (struct packed_array){array->item_bytes, .plain_items = array->plain_items};
}

static bool is_plain(const struct packed_array *array, size_t number)
{
    return number * BLOCK_ITEMS < array->plain_items;
}

static unsigned width_of(const struct packed_layout *layout, unsigned unit)
{
    return (layout->widths[unit / 32] >> unit % 32 * 2 & 3) + 1;
}

static uint32_t load_unit(const uint8_t *bytes, unsigned width)
{
    static const uint32_t MASKS[UNIT_BYTES + 1] = {0, 0xff, 0xffff, 0xffffff, 0xffffffff};
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value & MASKS[width];
}

static void unpack(const struct packed_block *block, size_t place, uint8_t *item)
{
    const struct packed_layout layout = block->layout;
    const uint8_t *from = block->data + place * block->stride;
    for (uint64_t units = layout.units; units; units &= units - 1) {
        unsigned unit = (unsigned)__builtin_ctzll(units), width = width_of(&layout, unit);
        memcpy(item + (size_t)unit * UNIT_BYTES, &(uint32_t){load_unit(from, width)}, UNIT_BYTES);
        from += width;
    }
}

/* Sums an item's units, two at a time. */
static uint64_t sum_of(const uint8_t *item, size_t bytes)
{
    uint64_t all = 0, high = 0;
    for (size_t at = 0; at < bytes; at += sizeof all) {
        uint64_t pair;
        memcpy(&pair, item + at, sizeof pair);
        all += pair;
        high += pair >> 32;
    }
    return all - (high << 32) + high;
}

/* Returns false, and changes nothing, unless the item fits the block's layout. It does if the bytes
 * that are stored make up its whole sum. */
static bool pack(struct packed_block *block, size_t place, const uint8_t *item, size_t item_bytes)
{
    const struct packed_layout layout = block->layout;
    uint8_t packed[PACKED_MAX_ITEM_BYTES + UNIT_BYTES], *to = packed;
    uint64_t sum = 0;
    for (uint64_t units = layout.units; units; units &= units - 1) {
        unsigned unit = (unsigned)__builtin_ctzll(units), width = width_of(&layout, unit);
        uint32_t value = load_unit(item + (size_t)unit * UNIT_BYTES, width);
        memcpy(to, &value, sizeof value);
        to += width;
        sum += value;
    }
    if (sum != sum_of(item, item_bytes))
        return false;
    memcpy(block->data + place * block->stride, packed, (size_t)(to - packed));
    block->present |= (uint64_t)1 << place;
    return true;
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
    if (block && is_plain(array, index / BLOCK_ITEMS))
        return memcpy(item, block->data + index % BLOCK_ITEMS * block->stride, block->stride);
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

/* Makes room in a layout for an item. Returns the bytes that each item then takes. */
static uint32_t widen(struct packed_layout *layout, const uint8_t *item, size_t item_bytes)
{
    uint32_t stride = 0;
    for (unsigned unit = 0; unit < item_bytes / UNIT_BYTES; unit++) {
        uint32_t value = load_unit(item + (size_t)unit * UNIT_BYTES, UNIT_BYTES);
        layout->units |= (uint64_t)(value != 0) << unit;
        if (!(layout->units >> unit & 1))
            continue;
        while (value > load_unit((const uint8_t *)&value, width_of(layout, unit)))
            layout->widths[unit / 32] += (uint64_t)1 << unit % 32 * 2;
        stride += width_of(layout, unit);
    }
    return stride;
}

/* Returns a copy of a block, which need not exist, that has room for the item. */
static struct packed_block *widened(struct packed_array *array, size_t number, const uint8_t *item)
{
    const struct packed_block *old = array->blocks[number];
    struct packed_layout layout = {0};
    if (old || number < GENEROUS_BLOCKS)
        layout = old ? old->layout : array->latest_layout;
    uint32_t stride = widen(&layout, item, array->item_bytes);
    struct packed_block *block =
        malloc(offsetof(struct packed_block, data) + (size_t)BLOCK_ITEMS * stride + UNIT_BYTES);
    if (!block)
        return NULL;
    block->present = 0;
    block->layout = array->latest_layout = layout;
    block->stride = stride;
    uint8_t moved[PACKED_MAX_ITEM_BYTES] = {0};
    for (uint64_t left = old ? old->present : 0; left; left &= left - 1) {
        unpack(old, (size_t)__builtin_ctzll(left), moved);
        pack(block, (size_t)__builtin_ctzll(left), moved, array->item_bytes);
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
    if (blocks) {
        array->blocks = (struct packed_block **)blocks;
        array->block_count = count;
    }
    return blocks != NULL;
}

static bool put_plain(struct packed_block **block, size_t place, const void *item, size_t bytes)
{
    if (!*block) {
        *block = malloc(offsetof(struct packed_block, data) + BLOCK_ITEMS * bytes);
        if (!*block)
            return false;
        (*block)->present = 0;
        (*block)->layout.units = UINT64_MAX;
        (*block)->stride = (uint32_t)bytes;
    }
    memcpy((*block)->data + place * bytes, item, bytes);
    (*block)->present |= (uint64_t)1 << place;
    return true;
}

bool packed_array_put(struct packed_array *array, size_t index, const void *item)
{
    if (!cover(array, index / BLOCK_ITEMS))
        return false;
    struct packed_block **block = &array->blocks[index / BLOCK_ITEMS];
    if (is_plain(array, index / BLOCK_ITEMS))
        return put_plain(block, index % BLOCK_ITEMS, item, array->item_bytes);
    if (*block && pack(*block, index % BLOCK_ITEMS, item, array->item_bytes))
        return true;
    struct packed_block *wider = widened(array, index / BLOCK_ITEMS, item);
    if (!wider)
        return false;
    free(*block);
    *block = wider;
    return pack(wider, index % BLOCK_ITEMS, item, array->item_bytes);
}

void packed_array_visit_using(const struct packed_array *array, size_t offset, size_t bytes,
                              void (*visit)(void *item, void *context), void *context)
{
    for (size_t number = 0; number < array->block_count; number++) {
        const struct packed_block *block = array->blocks[number];
        bool is_used = false;
        for (size_t at = offset; block && at < offset + bytes; at++)
            is_used |= block->layout.units >> at / UNIT_BYTES & 1;
        uint64_t item[PACKED_MAX_ITEM_BYTES / sizeof(uint64_t)];
        for (size_t i = 0; is_used && i < BLOCK_ITEMS; i++)
            visit(packed_array_get(array, number * BLOCK_ITEMS + i, item), context);
    }
}
