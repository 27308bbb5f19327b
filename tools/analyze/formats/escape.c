#include "tools/analyze/formats/escape.h"

#include <string.h>
#include <wchar.h>

#include "tools/analyze/symbols/append.h"

enum { NOT_UTF8 = 0x110000 };

static const char ELLIPSIS[] = "...";

struct character {
    uint32_t code; /* NOT_UTF8 for a single stray byte */
    size_t bytes;
};

static struct character decode(const char *text)
{
    static const uint32_t LEAST_CODES[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct character stray = {NOT_UTF8, 1};
    uint8_t lead = (uint8_t)text[0];
    if (lead < 0x80)
        return (struct character){lead, 1};
    if (lead < 0xc0 || lead >= 0xf8)
        return stray;
    size_t bytes = 2 + (size_t)(lead >= 0xe0) + (lead >= 0xf0);
    uint32_t code = lead & (0x7fu >> bytes);
    for (size_t i = 1; i < bytes; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80)
            return stray;
        code = code << 6 | ((uint8_t)text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < LEAST_CODES[bytes] || code >= NOT_UTF8 || is_surrogate)
        return stray;
    return (struct character){code, bytes};
}

/* Control codes, line separators, and the marks that set the direction of writing. */
static bool is_harmful(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == NOT_UTF8;
}

/* Copies text up to a harmful character, a quote, a backslash or the end. Returns where that is. */
static const char *copy_harmless(struct buffer *out, const char *text)
{
    const char *at = text;
    for (;;) {
        while (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
            at++;
        struct character next = decode(at);
        if (next.bytes == 1 || is_harmful(next.code))
            break;
        at += next.bytes;
    }
    buffer_put(out, text, (size_t)(at - text));
    return at;
}

void escape_for_terminal(struct buffer *out, const char *text)
{
    for (; *(text = copy_harmless(out, text)); text++) {
        if (*text == '"' || *text == '\\')
            buffer_put(out, text, 1);
        else
            append_format(out, "\\x%02x", (uint8_t)*text);
    }
}

void escape_for_json(struct buffer *out, const char *text)
{
    buffer_put(out, "\"", 1);
    while (*(text = copy_harmless(out, text))) {
        struct character next = decode(text);
        if (next.code == NOT_UTF8)
            append_format(out, "\\\\x%02x", (uint8_t)*text);
        else if (is_harmful(next.code))
            append_format(out, "\\u%04x", next.code);
        else
            append_format(out, "\\%c", *text);
        text += next.bytes;
    }
    buffer_put(out, "\"", 1);
}

void escape_for_pattern(struct buffer *out, const char *text)
{
    while (*(text = copy_harmless(out, text))) {
        struct character next = decode(text);
        buffer_put(out, is_harmful(next.code) ? "?" : text, 1);
        text += next.bytes;
    }
}

static size_t character_columns(struct character character)
{
    int columns = character.bytes == 1 ? 1 : wcwidth((wchar_t)character.code);
    return columns < 0 ? 1 : (size_t)columns;
}

size_t text_columns(const char *text)
{
    size_t columns = 0;
    for (; *text; text += decode(text).bytes)
        columns += character_columns(decode(text));
    return columns;
}

/* The end gets more room than the start, since it holds the function's own name. */
void text_put_fitted(struct buffer *out, const char *text, size_t columns)
{
    size_t left = text_columns(text);
    if (left <= columns || columns <= strlen(ELLIPSIS)) {
        append(out, text);
        return;
    }
    size_t room = columns - strlen(ELLIPSIS), head = 0;
    while (head + character_columns(decode(text)) <= room * 2 / 5) {
        struct character next = decode(text);
        buffer_put(out, text, next.bytes);
        head += character_columns(next);
        text += next.bytes;
    }
    append(out, ELLIPSIS);
    for (left -= head; left > room - head; text += decode(text).bytes)
        left -= character_columns(decode(text));
    append(out, text);
}
