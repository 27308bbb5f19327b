/* Gives malloc and its kin to the libraries that are linked into the runtime, so that they never
 * reach the program's heap. The demangler for Rust allocates for names outside ASCII. All other
 * callers are code that never runs. */
#include <stdint.h>

#include "runtime/state/heap.h"

void *private_malloc(size_t bytes) __asm__("malloc");
void *private_calloc(size_t count, size_t bytes) __asm__("calloc");
void *private_realloc(void *block, size_t bytes) __asm__("realloc");
void private_free(void *block) __asm__("free");

/* free is not told a block's size, so a header stands before each block. */
struct header {
    _Alignas(16) size_t bytes; /* of the header and the block together */
};

void *private_realloc(void *block, size_t bytes)
{
    if (bytes > PTRDIFF_MAX)
        return NULL;
    struct header *header = block ? (struct header *)block - 1 : NULL;
    header = memory_resize(header, header ? header->bytes : 0, sizeof *header + bytes);
    if (!header)
        return NULL;
    header->bytes = sizeof *header + bytes;
    return header + 1;
}

void *private_malloc(size_t bytes)
{
    return private_realloc(NULL, bytes);
}

void *private_calloc(size_t count, size_t bytes)
{
    return __builtin_mul_overflow(count, bytes, &bytes) ? NULL : private_malloc(bytes);
}

void private_free(void *block)
{
    if (block)
        heap_free((struct header *)block - 1, ((struct header *)block)[-1].bytes);
}
