#include "core/base/text_encoding.h"

#include "core/base/cursor.h"
#include "core/base/utf8.h"

enum { SAMPLE_BYTES = 4096 };

static void put_code(struct buffer *out, uint32_t code)
{
    uint8_t *room = buffer_reserve(out, UTF8_MAX_BYTES);
    if (room)
        out->bytes += utf8_store(room, code);
}

/* `high` is the position of the upper byte in each 16-bit unit: 1 for little-endian text. */
static void convert_utf16(struct buffer *out, struct span contents, size_t high)
{
    const uint8_t *bytes = contents.data;
    uint32_t leading = 0;
    for (size_t i = 0; i + 1 < contents.bytes; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
        bool is_leading = utf16_is_leading(unit);
        if (unit < 0x80 && out->bytes < out->capacity)
            out->data[out->bytes++] = (uint8_t)unit;
        else if (leading && utf16_is_trailing(unit))
            put_code(out, utf16_join(leading, unit));
        else if (!is_leading)
            put_code(out, unit);
        leading = is_leading ? unit : 0;
    }
}

/* Without a byte order mark, UTF-16 is recognized by the zero byte in each ASCII character. */
static bool is_utf16(struct span contents, size_t *high)
{
    if (span_starts_with(contents, "\xff\xfe") || span_starts_with(contents, "\xfe\xff")) {
        *high = span_starts_with(contents, "\xff");
        return true;
    }
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < contents.bytes && i < SAMPLE_BYTES; i++)
        zeros[i % 2] += ((const uint8_t *)contents.data)[i] == 0;
    *high = zeros[1] > zeros[0];
    return zeros[*high] > 0;
}

struct span text_encoding_read_file(struct span contents, struct buffer *room)
{
    size_t high;
    if (is_utf16(contents, &high)) {
        convert_utf16(room, contents, high);
        contents = buffer_span(room);
    }
    return span_starts_with(contents, "\xef\xbb\xbf") ? span_from(contents, 3) : contents;
}

static bool is_utf8(struct span text)
{
    struct utf8_character next = {0};
    for (; text.bytes && next.code != NOT_UTF8; text = span_from(text, next.bytes))
        next = utf8_decode(text.data, text.bytes);
    return next.code != NOT_UTF8;
}

void text_encoding_put_utf8(struct buffer *out, struct span text)
{
    /* Windows-1252 differs from Unicode only in these 32 bytes. */
    static const uint16_t FROM_0X80[32] = {
        0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
        0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178,
    };
    if (is_utf8(text)) {
        buffer_put(out, text.data, text.bytes);
        return;
    }
    for (size_t i = 0; i < text.bytes; i++) {
        uint8_t byte = ((const uint8_t *)text.data)[i];
        put_code(out, byte >> 5 == 4 ? FROM_0X80[byte & 31] : byte);
    }
}
