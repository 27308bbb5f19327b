/* Defines the allocator that core/ calls, with the C library's heap. */
#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

void *memory_resize(void *block, size_t old_bytes, size_t new_bytes)
{
    if (new_bytes == 0) {
        free(block);
        return NULL;
    }
    if (!block)
        return calloc(1, new_bytes);
    char *resized = realloc(block, new_bytes);
    if (resized && new_bytes > old_bytes)
        memset(resized + old_bytes, 0, new_bytes - old_bytes);
    return resized;
}
