#include "core/names/java_name.h"

#include "core/base/cursor.h"
#include "core/base/utf8.h"

enum { REPLACEMENT = 0xfffd };

/* The JVM does not check the text of every class, so a sequence may be cut short. */
static uint32_t read_unit(struct cursor *text)
{
    uint32_t unit = (uint32_t)cursor_fixed(text, 1);
    if (unit < 0x80)
        return unit;
    if (unit < 0xc0 || unit >= 0xf0)
        return REPLACEMENT;
    size_t extra = unit < 0xe0 ? 1 : 2;
    for (unit &= 0x3fU >> extra; extra; extra--) {
        if (!text->left || (*text->at & 0xc0) != 0x80)
            return REPLACEMENT;
        unit = unit << 6 | (cursor_fixed(text, 1) & 0x3f);
    }
    return unit;
}

static uint32_t read_character(struct cursor *text)
{
    uint32_t unit = read_unit(text);
    if (!utf16_is_leading(unit))
        return unit && !utf16_is_trailing(unit) ? unit : REPLACEMENT;
    struct cursor after = *text;
    uint32_t trailing = read_unit(&after);
    if (!utf16_is_trailing(trailing))
        return REPLACEMENT;
    *text = after;
    return utf16_join(unit, trailing);
}

void java_name_put_text(struct buffer *out, struct span modified)
{
    for (struct cursor text = cursor_over(modified); text.left;) {
        uint8_t encoded[UTF8_MAX_BYTES];
        buffer_put(out, encoded, utf8_store(encoded, read_character(&text)));
    }
}

void java_name_put_method(struct buffer *out, struct span class_name, struct span method)
{
    size_t start = out->bytes;
    java_name_put_text(out, class_name);
    for (size_t i = start; i < out->bytes; i++)
        if (out->data[i] == '/')
            out->data[i] = '.';
    buffer_put(out, ".", 1);
    java_name_put_text(out, method);
}
