/* Measures the edit distance between a word that a user typed and a known word, for "did you mean"
 * hints. It needs no C library, and any thread may call it. */
#ifndef CORE_BASE_SPELLING_H
#define CORE_BASE_SPELLING_H

#include "core/base/buffer.h"

enum { SPELLING_MAX_WORD_BYTES = 32 };

/* Counts the insertions, deletions, changes and swaps of neighbouring letters that turn one word
 * into the other, ignoring letter case. Returns SIZE_MAX if either word is too long. */
size_t spelling_distance(struct span a, struct span b);

#endif
