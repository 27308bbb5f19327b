/* The only allocator that core/ uses. Each program that links core/ defines it. The tools use the C
 * heap. The runtime uses pages of its own, because the traced program may have replaced malloc. */
#ifndef CORE_BASE_MEMORY_H
#define CORE_BASE_MEMORY_H

#include <stddef.h>

/* Allocates a block (given NULL and 0 old bytes), resizes it, or frees it (given 0 new bytes).
 * Added bytes are zero. When memory runs out it returns NULL and leaves the block as it was. */
void *memory_resize(void *block, size_t old_bytes, size_t new_bytes);

#endif
