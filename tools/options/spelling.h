/* Finds the word that a user probably meant by a mistyped one, for "did you mean" in an error. For
 * either tool. */
#ifndef TOOLS_OPTIONS_SPELLING_H
#define TOOLS_OPTIONS_SPELLING_H

#include "core/base/buffer.h"

/* Set `typed`, and leave the rest zero. */
struct guess {
    struct span typed;
    const char *word; /* the closest word so far, or NULL while none is close */
    size_t distance;
};

/* Makes `word` the guess if it is close to the typed word, and closer than any before. */
void guess_consider(struct guess *guess, const char *word);

#endif
