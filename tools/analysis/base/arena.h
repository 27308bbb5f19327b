/* Memory for a profile's text, which is freed all at once. One thread at a time. */
#ifndef TOOLS_ANALYSIS_BASE_ARENA_H
#define TOOLS_ANALYSIS_BASE_ARENA_H

#include "core/base/buffer.h"

struct arena;

struct arena *arena_create(void);
void arena_destroy(struct arena *arena);

/* These return NULL without memory, and the failure sticks, so callers may check once. */

/* Zeroed, and aligned for pointers. */
void *arena_allocate(struct arena *arena, size_t bytes);

/* A terminated copy. */
const char *arena_copy(struct arena *arena, struct span text);

/* The parts of terminated text that was joined by NUL. They point into that text. */
const char **arena_split_joined(struct arena *arena, struct span joined, size_t *count);

bool arena_has_failed(const struct arena *arena);

#endif
