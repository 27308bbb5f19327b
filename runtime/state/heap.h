/* The runtime's own heap, which also serves core/ through memory_resize. The program's malloc may
 * be instrumented or locked when a hook runs, so the runtime never uses it. Any thread with signals
 * blocked. */
#ifndef RUNTIME_STATE_HEAP_H
#define RUNTIME_STATE_HEAP_H

#include <stdbool.h>

#include "core/base/memory.h"

/* The block is zeroed. NULL without memory. */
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
 * showing it, so the runtime stores nothing more and answers no more questions. */
bool heap_has_failed(void);

#endif
