/* Decodes and encodes single UTF-8 characters, and joins the surrogate pairs of UTF-16. Any thread
 * may call it. */
#ifndef CORE_BASE_UTF8_H
#define CORE_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UTF8_MAX_BYTES = 4, NOT_UTF8 = 0x110000 };

struct utf8_character {
    uint32_t code; /* NOT_UTF8 for a single stray byte */
    size_t bytes;
};

/* Decodes the first character. It reads at least one byte, and never past a NUL or `most_bytes`. */
static inline struct utf8_character utf8_decode(const char *text, size_t most_bytes)
{
    static const uint32_t LEAST_CODES[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct utf8_character stray = {NOT_UTF8, 1};
    uint8_t lead = (uint8_t)text[0];
    if (lead < 0x80)
        return (struct utf8_character){lead, 1};
    size_t bytes = 2 + (size_t)(lead >= 0xe0) + (lead >= 0xf0);
    if (lead < 0xc0 || lead >= 0xf8 || bytes > most_bytes)
        return stray;
    uint32_t code = lead & (0x7fu >> bytes);
    for (size_t i = 1; i < bytes; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80)
            return stray;
        code = code << 6 | ((uint8_t)text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < LEAST_CODES[bytes] || code >= NOT_UTF8 || is_surrogate)
        return stray;
    return (struct utf8_character){code, bytes};
}

/* Returns how many bytes of a C string fit in the limit without cutting a character in two. */
static inline size_t utf8_fitting_bytes(const char *text, size_t limit_bytes)
{
    size_t bytes = 0;
    while (bytes < limit_bytes && text[bytes])
        bytes++;
    for (int back = 1; back < UTF8_MAX_BYTES && bytes && (text[bytes] & 0xc0) == 0x80; back++)
        bytes--;
    return bytes;
}

static inline bool utf16_is_leading(uint32_t unit)
{
    return (unit & 0xfc00) == 0xd800;
}

static inline bool utf16_is_trailing(uint32_t unit)
{
    return (unit & 0xfc00) == 0xdc00;
}

static inline uint32_t utf16_join(uint32_t leading, uint32_t trailing)
{
    return 0x10000 + ((leading & 0x3ff) << 10 | (trailing & 0x3ff));
}

/* Encodes a character, and returns the number of bytes that it wrote. */
static inline size_t utf8_store(uint8_t *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t extra = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = extra; i > 0; i--, code >>= 6)
        out[i] = (uint8_t)(0x80 | (code & 0x3f));
    out[0] = (uint8_t)(leads[extra] | code);
    return extra + 1;
}

#endif
