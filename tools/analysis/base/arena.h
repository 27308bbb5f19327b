/* Memory for many small things that are freed all at once, such as a profile's text. Any thread may
 * allocate from an arena. */
#ifndef TOOLS_ANALYSIS_BASE_ARENA_H
#define TOOLS_ANALYSIS_BASE_ARENA_H

#include "core/base/buffer.h"

struct arena;

struct arena *arena_create(void);
void arena_destroy(struct arena *arena);

/* The functions below return NULL without memory. The arena remembers a failure, so a caller may
 * check once with arena_has_failed. */

/* The memory is zeroed, and aligned for pointers. */
void *arena_allocate(struct arena *arena, size_t bytes);

/* Returns a copy with a NUL at its end. */
const char *arena_copy(struct arena *arena, struct span text);

/* From now on, arena_copy_shared returns the same copy for equal texts. That costs a table, and
 * pays when many traces have the same names. Begin before other threads use the arena. */
void arena_begin_sharing(struct arena *arena);
const char *arena_copy_shared(struct arena *arena, struct span text);

/* Splits text whose parts are joined by NULs, and which has a NUL after its end. The parts point
 * into that text. */
const char **arena_split_joined(struct arena *arena, struct span joined, size_t *count);

bool arena_has_failed(const struct arena *arena);

#endif
