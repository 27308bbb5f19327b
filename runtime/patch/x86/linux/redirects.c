/* Other threads may be running a call while its four bytes of distance change, and only the store
 * of a single byte is sure to be seen whole. So the distance changes a byte at a time, and each
 * value on the way leads to the ordinary hook. The highest byte changes first, which takes the call
 * to a detour: a stretch that is filled with jumps to that hook. The other three move it about
 * among such jumps, and then the highest changes again, which takes it to its stub. */
#include "runtime/patch/x86/linux/redirects.h"

#include <string.h>

#include "runtime/patch/code_patches.h"
#include "runtime/platform/linux/mappings.h"
#include "runtime/state/heap.h"

enum {
    BLOCK_BYTES = 64 << 10,
    CELL_BYTES = 16, /* of a stub, and of a jump in a detour */
    BLOCK_CELLS = BLOCK_BYTES / CELL_BYTES,
    DISTANCE_BYTES = 4,
    /* Distances are tried in units of their highest byte. The nearest are left to the module. */
    UNIT_BYTES = 1 << 24,
    NEAREST_UNITS = 8,
    FARTHEST_UNITS = 120,
    CALL = 0xe8,
    JUMP = 0xe9,
};

/* Blocks are never unmapped, since a thread may be on its way through one. A forked child inherits
 * them, so the list belongs to the process. It grows by a single store, so a child finds it whole.
 */
static struct block {
    struct block *next;
    uint64_t start;
    uint64_t hook; /* of a detour. 0 for stubs, and for addresses that someone else has mapped */
    uint32_t used_stubs;
    const uint64_t *_Atomic *pointers; /* one for each stub, or NULL if this has no stubs */
} * _Atomic first_block;

static struct block *find_block(uint64_t address)
{
    struct block *block = first_block;
    while (block && address - block->start >= BLOCK_BYTES)
        block = block->next;
    return block;
}

/* Makes a detour to `hook` around an address, or a block of stubs if `hook` is 0. NULL without
 * memory. */
static struct block *add_block(uint64_t address, uint64_t hook)
{
    struct block *block = heap_allocate(sizeof *block);
    if (!block)
        return NULL;
    *block = (struct block){.next = first_block, .start = address / BLOCK_BYTES * BLOCK_BYTES};
    if (mappings_create_for_jumps(block->start, BLOCK_BYTES)) {
        block->hook = hook;
        block->pointers = hook ? NULL : os_map(BLOCK_CELLS * sizeof *block->pointers);
    }
    first_block = block;
    return block;
}

static void make_cell(const struct block *block, uint64_t address, uint8_t *cell)
{
    static const uint8_t jump_to_next_word[CELL_BYTES] = {0xff, 0x25};
    static const uint8_t load_rax_and_jump[CELL_BYTES] = {0x48, 0xa1, [10] = 0xff, 0x20};
    uint64_t word = block->hook
                        ? block->hook
                        : (uintptr_t)&block->pointers[(address - block->start) / CELL_BYTES];
    memcpy(cell, block->hook ? jump_to_next_word : load_rax_and_jump, CELL_BYTES);
    memcpy(cell + (block->hook ? 6 : 2), &word, sizeof word);
}

/* Writes the page that has this cell, unless that has been done. */
static bool fill_page(struct patcher *patcher, const struct block *block, uint64_t address)
{
    if (*(const uint8_t *)address)
        return true;
    uint8_t page[OS_PAGE_BYTES];
    uint64_t start = address / sizeof page * sizeof page;
    for (size_t at = 0; at < sizeof page; at += CELL_BYTES)
        make_cell(block, start + at, page + at);
    return patcher_write(patcher, start, (struct span){page, sizeof page});
}

/* The highest bytes of the distances to try. Blocks go below the module, where they are in the way
 * of neither its heap nor a stack. Below a program at a fixed address there is no room, so there
 * they go as far above it as they can. */
static int32_t units_to_try(uint64_t site, int32_t attempt)
{
    return site > UINT32_MAX ? -NEAREST_UNITS - attempt : FARTHEST_UNITS - attempt;
}

/* A block that has a free stub within reach of a site, or NULL. */
static struct block *stubs_near(uint64_t site)
{
    for (struct block *block = first_block; block; block = block->next)
        if (block->pointers && block->used_stubs < BLOCK_CELLS &&
            (block->start < site ? site - block->start : block->start - site) <=
                (uint64_t)(FARTHEST_UNITS + 1) * UNIT_BYTES)
            return block;
    for (int32_t attempt = 0; attempt <= FARTHEST_UNITS - NEAREST_UNITS; attempt++) {
        uint64_t address =
            site / UNIT_BYTES * UNIT_BYTES + (uint64_t)(units_to_try(site, attempt) * UNIT_BYTES);
        struct block *block = find_block(address) ? NULL : add_block(address, 0);
        if (block && block->pointers)
            return block;
    }
    return NULL;
}

static bool leads_to_hook(struct patcher *patcher, uint64_t address, uint64_t hook)
{
    struct block *block = find_block(address);
    block = block ? block : add_block(address, hook);
    return block && block->hook == hook && fill_page(patcher, block, address);
}

static uint64_t target_of(uint64_t site, const uint8_t *distance)
{
    int32_t bytes;
    memcpy(&bytes, distance, sizeof bytes);
    return site + (uint64_t)bytes;
}

/* Works out the steps from the call's distance to the `wanted` one, by way of a detour that is so
 * many units away. False if its addresses are not to be had. */
static bool find_steps(struct patcher *patcher, uint64_t site, int32_t wanted, uint64_t hook,
                       int32_t units, struct code_patch *steps)
{
    static const uint8_t order[REDIRECT_STEPS] = {3, 2, 1, 0, 3};
    uint8_t distance[DISTANCE_BYTES];
    memcpy(distance, (const void *)(site - DISTANCE_BYTES), sizeof distance);
    for (size_t i = 0; i < REDIRECT_STEPS; i++) {
        uint8_t byte = (uint8_t)(i ? (uint32_t)wanted >> 8 * order[i] : (uint32_t)units);
        steps[i] = (struct code_patch){site - DISTANCE_BYTES + order[i], distance[order[i]], byte};
        distance[order[i]] = byte;
        if (i + 1 < REDIRECT_STEPS && !leads_to_hook(patcher, target_of(site, distance), hook))
            return false;
    }
    return true;
}

static void plan_stub(struct redirects *redirects, struct patcher *patcher, uint64_t site,
                      uint64_t ordinary_hook, const uint64_t *own)
{
    struct block *block = stubs_near(site);
    uint64_t stub = block ? block->start + (uint64_t)block->used_stubs * CELL_BYTES : 0;
    if (!block || !fill_page(patcher, block, stub))
        return;
    struct code_patch steps[REDIRECT_STEPS];
    for (int32_t attempt = 0; attempt <= FARTHEST_UNITS - NEAREST_UNITS; attempt++) {
        if (!find_steps(patcher, site, (int32_t)(stub - site), ordinary_hook,
                        units_to_try(site, attempt), steps))
            continue;
        block->pointers[block->used_stubs++] = own;
        for (size_t i = 0; i < REDIRECT_STEPS; i++)
            buffer_put(&redirects->steps[i], &steps[i], sizeof *steps);
        return;
    }
}

void redirects_plan(struct redirects *redirects, struct patcher *patcher,
                    const struct hook_call_site *site, const uint64_t *ordinary,
                    const uint64_t *own)
{
    if ((site->patch.original != CALL && site->patch.original != JUMP) || patcher->has_given_up)
        return;
    uint64_t target = target_of(site->site, (const uint8_t *)(site->site - DISTANCE_BYTES));
    struct block *block = find_block(target);
    if (block && block->pointers)
        block->pointers[(target - block->start) / CELL_BYTES] = own ? own : ordinary;
    else if (own && site->is_changeable && target % CELL_BYTES == 0 &&
             *(const volatile uint8_t *)site->patch.address == site->patch.original)
        plan_stub(redirects, patcher, site->site, *ordinary, own);
}

/* If a step fails, the calls stay on their detours. */
void redirects_finish(struct redirects *redirects, struct patcher *patcher)
{
    bool is_planned = true;
    for (size_t i = 0; i < REDIRECT_STEPS; i++)
        is_planned &= !redirects->steps[i].failed;
    for (struct buffer *step = redirects->steps; step < redirects->steps + REDIRECT_STEPS; step++) {
        if (is_planned && !patcher->has_given_up)
            code_patches_apply(patcher, (const void *)step->data,
                               step->bytes / sizeof(struct code_patch), true);
        buffer_deinit(step);
    }
}
