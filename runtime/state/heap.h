/* The runtime's private memory, behind memory_resize. Any thread with signals blocked. */
#ifndef RUNTIME_STATE_HEAP_H
#define RUNTIME_STATE_HEAP_H

#include <stdbool.h>

#include "core/base/memory.h"

static inline void *heap_allocate(size_t bytes)
{
    return memory_resize(NULL, 0, bytes);
}

static inline void heap_free(void *block, size_t bytes)
{
    if (block)
        memory_resize(block, bytes, 0);
}

/* Whether an allocation has ever failed. A name, a path or a setting may then be incomplete without
 * a sign of it, so nothing more is stored or answered. */
bool heap_has_failed(void);

#endif
