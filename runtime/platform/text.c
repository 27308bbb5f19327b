#include "runtime/platform/text.h"

#include <string.h>

static void put_number(struct buffer *out, uint64_t value, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = "0123456789abcdef"[value % base];
    while (value /= base);
    buffer_put(out, digits + first, sizeof digits - first);
}

const char *text_of(struct buffer *buffer)
{
    char *end = buffer_reserve(buffer, 1);
    if (!end)
        return "";
    *end = '\0';
    return (const char *)buffer->data;
}

const char *text_append_list(struct buffer *out, const char *format, va_list arguments)
{
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            buffer_put(out, at, 1);
        } else if (at[1] == 's') {
            const char *text = va_arg(arguments, const char *);
            buffer_put(out, text, strlen(text));
            at += 1;
        } else if (at[1] == '.') {
            int bytes = va_arg(arguments, int);
            buffer_put(out, va_arg(arguments, const char *), (size_t)bytes);
            at += 3;
        } else {
            put_number(out, va_arg(arguments, uint64_t), at[2] == 'x' ? 16 : 10);
            at += 2;
        }
    }
    return text_of(out);
}

const char *text_append(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_append_list(out, format, arguments);
    va_end(arguments);
    return text;
}

uint64_t text_field(struct span text, unsigned n)
{
    const unsigned char *bytes = text.data;
    size_t i = 0;
    for (;; n--) {
        while (i < text.bytes && bytes[i] <= ' ')
            i++;
        if (n == 0)
            break;
        while (i < text.bytes && bytes[i] > ' ')
            i++;
    }
    uint64_t value = 0;
    for (; i < text.bytes && bytes[i] >= '0' && bytes[i] <= '9'; i++)
        value = value * 10 + (uint64_t)(bytes[i] - '0');
    return value;
}

uint64_t text_take_hexadecimal(struct span *text)
{
    uint64_t value = 0;
    const char *at = text->data;
    for (; text->bytes && *at >= '0'; at++, text->bytes--)
        value = value * 16 + (uint64_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
    *text = text->bytes ? (struct span){at + 1, text->bytes - 1} : (struct span){0};
    return value;
}

struct span text_after(struct span text, const char *needle)
{
    size_t bytes = strlen(needle);
    for (size_t end = bytes; end <= text.bytes; end++) {
        const char *after = (const char *)text.data + end;
        if (*(after - bytes) == *needle && memcmp(after - bytes, needle, bytes) == 0)
            return (struct span){after, text.bytes - end};
    }
    return (struct span){0};
}
