#include "tools/options/spelling.h"

#include <ctype.h>
#include <string.h>

#include "core/base/spelling.h"

enum { LEAST_PART_BYTES = 3 };

void guess_consider(struct guess *guess, const char *word)
{
    size_t typed_bytes = guess->typed.bytes, word_bytes = strlen(word);
    size_t distance = spelling_distance(guess->typed, span_of_text(word));
    if (distance == SIZE_MAX)
        return;
    char typed[SPELLING_MAX_WORD_BYTES + 1] = "";
    for (size_t i = 0; i < typed_bytes; i++)
        typed[i] = (char)tolower(((const unsigned char *)guess->typed.data)[i]);

    /* A final s is dropped, so that "threads" counts as a part of "by-thread". */
    if (typed_bytes && typed[typed_bytes - 1] == 's' && !strstr(typed, word))
        typed[--typed_bytes] = '\0';
    bool is_part = typed_bytes >= LEAST_PART_BYTES && (strstr(word, typed) || strstr(typed, word));
    bool is_close = distance <= ((typed_bytes < word_bytes ? typed_bytes : word_bytes) + 2) / 4;
    if ((is_close || is_part) && (!guess->word || distance < guess->distance)) {
        guess->word = word;
        guess->distance = distance;
    }
}
