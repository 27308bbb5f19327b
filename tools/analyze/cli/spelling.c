#include "tools/analyze/cli/spelling.h"

#include <ctype.h>
#include <string.h>

enum { MAX_WORD_BYTES = 32, LEAST_PART_BYTES = 3 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_bytes, const char *b, size_t b_bytes)
{
    size_t costs[MAX_WORD_BYTES + 1][MAX_WORD_BYTES + 1] = {{0}};
    for (size_t i = 0; i <= a_bytes; i++) {
        for (size_t j = 0; j <= b_bytes; j++) {
            if (i == 0 || j == 0) {
                costs[i][j] = i + j;
                continue;
            }
            costs[i][j] = least(least(costs[i - 1][j], costs[i][j - 1]) + 1,
                                costs[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                costs[i][j] = least(costs[i][j], costs[i - 2][j - 2] + 1);
        }
    }
    return costs[a_bytes][b_bytes];
}

void guess_consider(struct guess *guess, const char *word)
{
    size_t typed_bytes = guess->typed.bytes, word_bytes = strlen(word);
    if (typed_bytes > MAX_WORD_BYTES || word_bytes > MAX_WORD_BYTES)
        return;
    char typed[MAX_WORD_BYTES + 1] = "";
    for (size_t i = 0; i < typed_bytes; i++)
        typed[i] = (char)tolower(((const unsigned char *)guess->typed.data)[i]);

    size_t distance = edit_distance(typed, typed_bytes, word, word_bytes);
    /* A plural counts as part of a word too: "threads" of "by-thread". */
    if (typed_bytes && typed[typed_bytes - 1] == 's' && !strstr(typed, word))
        typed[--typed_bytes] = '\0';
    bool is_part = typed_bytes >= LEAST_PART_BYTES && (strstr(word, typed) || strstr(typed, word));
    bool is_close = distance <= (least(typed_bytes, word_bytes) + 2) / 4;
    if ((is_close || is_part) && (!guess->word || distance < guess->distance)) {
        guess->word = word;
        guess->distance = distance;
    }
}
