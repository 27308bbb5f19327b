#include "tools/analysis/base/arena.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/format/chunk.h"
#include "tools/analysis/base/keyed_table.h"

enum { BLOCK_BYTES = 64 << 10 };

struct block {
    struct block *previous;
    char bytes[];
};

struct arena {
    pthread_mutex_t lock; /* guards all but `failed` */
    struct block *latest;
    char *free_start;
    size_t free_bytes;
    struct keyed_table
        shared; /* struct span by its hash; its item_bytes is 0 until sharing begins */
    atomic_bool failed;
};

struct arena *arena_create(void)
{
    struct arena *arena = malloc(sizeof *arena);
    if (arena)
        *arena = (struct arena){.lock = PTHREAD_MUTEX_INITIALIZER};
    return arena;
}

void arena_destroy(struct arena *arena)
{
    if (!arena)
        return;
    while (arena->latest) {
        struct block *block = arena->latest;
        arena->latest = block->previous;
        free(block);
    }
    keyed_table_deinit(&arena->shared);
    pthread_mutex_destroy(&arena->lock);
    free(arena);
}

static void *allocate(struct arena *arena, size_t bytes)
{
    bytes = (bytes / sizeof(void *) + 1) * sizeof(void *);
    if (bytes > arena->free_bytes) {
        bool is_large = bytes > BLOCK_BYTES / 4;
        struct block *block = calloc(1, sizeof *block + (is_large ? bytes : BLOCK_BYTES));
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        block->previous = arena->latest;
        arena->latest = block;
        if (is_large)
            return block->bytes;
        arena->free_start = block->bytes;
        arena->free_bytes = BLOCK_BYTES;
    }
    arena->free_start += bytes;
    arena->free_bytes -= bytes;
    return arena->free_start - bytes;
}

void *arena_allocate(struct arena *arena, size_t bytes)
{
    pthread_mutex_lock(&arena->lock);
    void *memory = allocate(arena, bytes);
    pthread_mutex_unlock(&arena->lock);
    return memory;
}

static const char *fill(char *copy, struct span text)
{
    return copy ? memcpy(copy, text.data, text.bytes) : NULL;
}

const char *arena_copy(struct arena *arena, struct span text)
{
    return text.bytes ? fill(arena_allocate(arena, text.bytes + 1), text) : "";
}

void arena_begin_sharing(struct arena *arena)
{
    arena->shared.item_bytes = sizeof(struct span);
}

const char *arena_copy_shared(struct arena *arena, struct span text)
{
    if (!arena->shared.item_bytes || !text.bytes)
        return arena_copy(arena, text);
    uint64_t hash = chunk_hash(text);
    pthread_mutex_lock(&arena->lock);
    struct span *shared = keyed_table_put(&arena->shared, KEY_OF_ID(hash));
    if (!shared)
        arena->failed = true;
    else if (!shared->data || !span_equal(*shared, text))
        *shared = (struct span){fill(allocate(arena, text.bytes + 1), text), text.bytes};
    const char *copy = shared ? shared->data : NULL;
    pthread_mutex_unlock(&arena->lock);
    return copy;
}

const char **arena_split_joined(struct arena *arena, struct span joined, size_t *count)
{
    const char *text = joined.data;
    *count = joined.bytes > 0;
    for (size_t i = 0; i < joined.bytes; i++)
        *count += text[i] == '\0';
    const char **parts = arena_allocate(arena, *count * sizeof *parts);
    for (size_t i = 0; parts && i < *count; i++) {
        parts[i] = text;
        text += strlen(text) + 1;
    }
    return parts;
}

bool arena_has_failed(const struct arena *arena)
{
    return arena->failed;
}
