/* Finds the word that a user probably meant. For cli/. */
#ifndef TOOLS_ANALYZE_SPELLING_H
#define TOOLS_ANALYZE_SPELLING_H

#include "core/base/buffer.h"

/* Set `typed`, and leave the rest zero. */
struct guess {
    struct span typed;
    const char *word; /* the closest so far, or NULL while none is close */
    size_t distance;
};

void guess_consider(struct guess *guess, const char *word);

#endif
