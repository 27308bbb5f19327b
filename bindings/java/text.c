#include "bindings/java/text.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/utf8.h"

enum { REPLACEMENT = 0xfffd };

/* The JVM does not check the text of every class, so a sequence may be cut short. */
static uint32_t read_unit(const uint8_t **text)
{
    uint32_t unit = *(*text)++;
    if (unit < 0x80)
        return unit;
    if (unit < 0xc0 || unit >= 0xf0)
        return REPLACEMENT;
    size_t extra = unit < 0xe0 ? 1 : 2;
    for (unit &= 0x3fU >> extra; extra; extra--) {
        if ((**text & 0xc0) != 0x80)
            return REPLACEMENT;
        unit = unit << 6 | (*(*text)++ & 0x3f);
    }
    return unit;
}

static uint32_t read_character(const uint8_t **text)
{
    uint32_t unit = read_unit(text);
    if (!utf16_is_leading(unit))
        return unit && !utf16_is_trailing(unit) ? unit : REPLACEMENT;
    const uint8_t *after = *text;
    uint32_t trailing = read_unit(&after);
    if (!utf16_is_trailing(trailing))
        return REPLACEMENT;
    *text = after;
    return utf16_join(unit, trailing);
}

char *text_from_java(const char *modified)
{
    /* In the worst case every byte becomes a replacement character, which takes three bytes. */
    uint8_t *proper = malloc(3 * strlen(modified) + 1);
    if (!proper)
        return NULL;
    size_t bytes = 0;
    for (const uint8_t *text = (const uint8_t *)modified; *text;)
        bytes += utf8_store(proper + bytes, read_character(&text));
    proper[bytes] = '\0';
    return (char *)proper;
}
