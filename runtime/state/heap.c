#include "runtime/state/heap.h"

#include <string.h>

#include "runtime/state/lock.h"
#include "runtime/state/this_process.h"

enum { SMALLEST_ORDER = 6, SLAB_BYTES = 1 << 18 };

static struct heap *const heap = &this_process.heap;

/* A forked child inherits this flag, since it also inherits whatever was left incomplete. */
static _Atomic bool has_failed;

static unsigned order_of(size_t bytes)
{
    return bytes <= 1 << SMALLEST_ORDER ? SMALLEST_ORDER
                                        : 64 - (unsigned)__builtin_clzll(bytes - 1);
}

static void *take(size_t bytes)
{
    unsigned order = order_of(bytes);
    if (order > HEAP_LARGEST_ORDER)
        return os_map(bytes);
    size_t block_bytes = (size_t)1 << order;
    lock_take(&heap->lock);
    void *block = heap->free_blocks[order];
    if (block) {
        heap->free_blocks[order] = *(void **)block;
    } else {
        if (heap->left_bytes < block_bytes) {
            heap->next = os_map(SLAB_BYTES);
            heap->left_bytes = heap->next ? SLAB_BYTES : 0;
        }
        block = heap->next;
        if (block) {
            heap->next += block_bytes;
            heap->left_bytes -= block_bytes;
        }
    }
    lock_release(&heap->lock);
    return block ? memset(block, 0, bytes) : NULL;
}

static void give_back(void *block, size_t bytes)
{
    unsigned order = order_of(bytes);
    if (order > HEAP_LARGEST_ORDER) {
        os_unmap(block, bytes);
        return;
    }
    lock_take(&heap->lock);
    *(void **)block = heap->free_blocks[order];
    heap->free_blocks[order] = block;
    lock_release(&heap->lock);
}

void *memory_resize(void *block, size_t old_bytes, size_t new_bytes)
{
    void *resized = new_bytes ? take(new_bytes) : NULL;
    if (new_bytes && !resized)
        has_failed = true;
    if (block && resized)
        memcpy(resized, block, old_bytes < new_bytes ? old_bytes : new_bytes);
    if (block && (resized || !new_bytes))
        give_back(block, old_bytes);
    return resized;
}

bool heap_has_failed(void)
{
    return has_failed;
}
