/* Scans the text of a linker map. Each take_ function removes a line, a word or a number from the
 * front of a span. Only this folder includes it. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_TEXT_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_TEXT_H

#include "core/base/cursor.h"

struct map_lines {
    struct span rest;
    char end; /* the character that ends a line */
};

static inline char text_at(struct span text, size_t index)
{
    return (char)(index < text.bytes ? ((const char *)text.data)[index] : 0);
}

/* Control codes count as blanks. That covers carriage returns and the end-of-file mark of DOS. */
static inline bool is_blank_at(struct span text, size_t index)
{
    return (uint8_t)text_at(text, index) <= ' ';
}

/* Takes leading blanks, and returns how many there were. */
static inline size_t take_blanks(struct span *text)
{
    size_t count = 0;
    while (count < text->bytes && is_blank_at(*text, count))
        count++;
    *text = span_from(*text, count);
    return count;
}

static inline struct span trimmed(struct span text)
{
    take_blanks(&text);
    while (text.bytes && is_blank_at(text, text.bytes - 1))
        text.bytes--;
    return text;
}

/* Takes the next line, with its indentation. Returns false at the end of the text. */
static inline bool take_line(struct map_lines *lines, struct span *line)
{
    if (!lines->rest.bytes)
        return false;
    const char *start = lines->rest.data, *end = memchr(start, lines->end, lines->rest.bytes);
    *line = (struct span){start, end ? (size_t)(end - start) : lines->rest.bytes};
    lines->rest = span_from(lines->rest, line->bytes + 1);
    return true;
}

static inline struct span take_word(struct span *text)
{
    take_blanks(text);
    struct span word = {text->data, 0};
    while (!is_blank_at(*text, word.bytes))
        word.bytes++;
    *text = span_from(*text, word.bytes);
    return word;
}

static inline bool take_prefix(struct span *text, const char *prefix)
{
    bool is_there = span_starts_with(*text, prefix);
    if (is_there)
        *text = span_from(*text, strlen(prefix));
    return is_there;
}

/* Takes any blanks and then a number in base 10 or 16. Returns false if there is no digit. */
static inline bool take_number(struct span *text, unsigned base, uint64_t *value)
{
    take_blanks(text);
    size_t count = 0;
    for (*value = 0;; count++) {
        unsigned byte = (uint8_t)text_at(*text, count), letter = (byte | ' ') - 'a';
        unsigned digit = byte - '0' < 10 ? byte - '0' : letter < 6 ? letter + 10 : base;
        if (digit >= base)
            break;
        *value = *value * base + digit;
    }
    *text = span_from(*text, count);
    return count > 0;
}

/* Returns the position at which `part` first occurs, or the size of the text if it does not
 * occur. */
static inline size_t position_of(struct span text, const char *part)
{
    size_t at = 0;
    while (at < text.bytes &&
           (text_at(text, at) != *part || !span_starts_with(span_from(text, at), part)))
        at++;
    return at;
}

static inline bool text_holds(struct span text, const char *part)
{
    return position_of(text, part) < text.bytes;
}

/* Returns the text after the last `byte`, or the whole text if it has no such byte. */
static inline struct span after_last(struct span text, char byte)
{
    size_t start = text.bytes;
    while (start && text_at(text, start - 1) != byte)
        start--;
    return span_from(text, start);
}

#endif
