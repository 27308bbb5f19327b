#include "core/base/spelling.h"

#include "core/base/arithmetic.h"

static unsigned letter(struct span word, size_t position)
{
    unsigned byte = ((const uint8_t *)word.data)[position - 1];
    return byte - 'A' < 26 ? byte - 'A' + 'a' : byte;
}

size_t spelling_distance(struct span a, struct span b)
{
    if (a.bytes > SPELLING_MAX_WORD_BYTES || b.bytes > SPELLING_MAX_WORD_BYTES)
        return SIZE_MAX;
    uint8_t edits[SPELLING_MAX_WORD_BYTES + 1][SPELLING_MAX_WORD_BYTES + 1] = {{0}};
    for (size_t i = 0; i <= a.bytes; i++) {
        for (size_t j = 0; j <= b.bytes; j++) {
            size_t best = i + j;
            if (i && j)
                best = least(least(edits[i - 1][j], edits[i][j - 1]) + 1,
                             (size_t)edits[i - 1][j - 1] + (letter(a, i) != letter(b, j)));
            if (i > 1 && j > 1 && letter(a, i) == letter(b, j - 1) &&
                letter(a, i - 1) == letter(b, j))
                best = least(best, (size_t)edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)best;
        }
    }
    return edits[a.bytes][b.bytes];
}
