/* How far a word that a user typed is from a known one. It needs no C library. Any thread. */
#ifndef CORE_BASE_SPELLING_H
#define CORE_BASE_SPELLING_H

#include "core/base/buffer.h"

enum { SPELLING_MAX_WORD_BYTES = 32 };

/* Counts insertions, deletions, changes and swaps of neighbours, and ignores letter case. SIZE_MAX
 * if either word is too long. */
size_t spelling_distance(struct span a, struct span b);

#endif
