#include "tools/analysis/output/base/escape.h"

#include <string.h>

#include "core/base/utf8.h"
#include "tools/analysis/base/append.h"
#include "tools/platform/system.h"

static const char ELLIPSIS[] = "...";

static struct utf8_character decode(const char *text)
{
    return utf8_decode(text, UTF8_MAX_BYTES);
}

/* Harmful characters are control codes, line separators, and the marks that set the direction of
 * writing. */
static bool is_harmful(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == NOT_UTF8;
}

/* Copies text until it meets a harmful character, a quote, a backslash or the end. Returns where it
 * stopped. */
static const char *copy_harmless(struct buffer *out, const char *text)
{
    const char *at = text;
    for (;;) {
        while (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
            at++;
        struct utf8_character next = decode(at);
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
        struct utf8_character next = decode(text);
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
        struct utf8_character next = decode(text);
        buffer_put(out, is_harmful(next.code) ? "?" : text, 1);
        text += next.bytes;
    }
}

static size_t character_columns(struct utf8_character character)
{
    int columns = character.bytes == 1 ? 1 : system_character_columns(character.code);
    return columns < 0 ? 1 : (size_t)columns;
}

bool text_is_utf8(const char *text)
{
    while (*text && decode(text).code != NOT_UTF8)
        text += decode(text).bytes;
    return !*text;
}

size_t text_columns(const char *text)
{
    size_t columns = 0;
    for (; *text; text += decode(text).bytes)
        columns += character_columns(decode(text));
    return columns;
}

/* The end of a name gets more room than its start, because the end is the function's own name. */
void text_put_fitted(struct buffer *out, const char *text, size_t columns)
{
    size_t left = text_columns(text);
    if (left <= columns || columns <= strlen(ELLIPSIS)) {
        append(out, text);
        return;
    }
    size_t room = columns - strlen(ELLIPSIS), head = 0;
    while (head + character_columns(decode(text)) <= room * 2 / 5) {
        struct utf8_character next = decode(text);
        buffer_put(out, text, next.bytes);
        head += character_columns(next);
        text += next.bytes;
    }
    append(out, ELLIPSIS);
    for (left -= head; left > room - head; text += decode(text).bytes)
        left -= character_columns(decode(text));
    append(out, text);
}
