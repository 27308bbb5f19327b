/* The one allocator that core/ uses. Whoever links core/ defines it: the tools on the C heap, the
 * runtime on pages of its own, since the traced program may have replaced malloc. */
#ifndef CORE_BASE_MEMORY_H
#define CORE_BASE_MEMORY_H

#include <stddef.h>

/* Allocates (from NULL and 0), resizes, or frees (to 0). Added bytes are zero. Returns NULL when
 * memory runs out, and leaves the block as it was. */
void *memory_resize(void *block, size_t old_bytes, size_t new_bytes);

#endif
