#include "core/names/jni_name.h"

#include <string.h>

#include "core/base/array.h"
#include "core/base/utf8.h"

/* A token is a Unicode character or one of these values. A method's name ends at PARAMETERS or
 * END. */
enum { INVALID = 0x110000, END, SEPARATOR, PARAMETERS, END_OF_CLASS, ARRAY };

struct reader {
    const char *text;
    size_t at, bytes;
};

static const char PREFIX[] = "Java_";

static const struct {
    char letter;
    char name[8];
} PRIMITIVES[] = {{'Z', "boolean"}, {'B', "byte"}, {'C', "char"},  {'S', "short"},
                  {'I', "int"},     {'J', "long"}, {'F', "float"}, {'D', "double"}};

static void put(struct buffer *out, const char *text)
{
    buffer_put(out, text, strlen(text));
}

static char peek(const struct reader *reader, size_t ahead)
{
    if (reader->bytes - reader->at <= ahead)
        return '\0';
    return reader->text[reader->at + ahead];
}

static bool is_between(char character, char first, char last)
{
    return character >= first && character <= last;
}

/* Reads _0xxxx, whose digits must be in lower case. Returns 0 for anything else. */
static uint32_t read_unit(struct reader *reader)
{
    if (peek(reader, 0) != '_' || peek(reader, 1) != '0')
        return 0;
    uint32_t unit = 0;
    for (size_t i = 2; i < 6; i++) {
        char digit = peek(reader, i);
        if (!is_between(digit, '0', '9') && !is_between(digit, 'a', 'f'))
            return 0;
        unit = unit << 4 | (uint32_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    reader->at += 6;
    return unit;
}

static uint32_t read_escaped_character(struct reader *reader)
{
    uint32_t unit = read_unit(reader);
    if (!utf16_is_leading(unit))
        return unit && !utf16_is_trailing(unit) ? unit : INVALID;
    uint32_t trailing = read_unit(reader);
    return utf16_is_trailing(trailing) ? utf16_join(unit, trailing) : INVALID;
}

static uint32_t read_token(struct reader *reader)
{
    static const uint32_t ESCAPED[] = {'_', END_OF_CLASS, ARRAY};
    char first = peek(reader, 0), second = peek(reader, 1);
    if (reader->at == reader->bytes)
        return END;
    if (first == '_' && second == '0')
        return read_escaped_character(reader);
    reader->at++;
    if (is_between(first, '0', '9') || is_between(first, 'a', 'z') || is_between(first, 'A', 'Z'))
        return (uint32_t)first;
    if (first != '_')
        return INVALID;
    /* Two underscores usually start the parameters. But in Java_A__1b they are a separator and an
     * escape, and the method is _b. */
    if (!is_between(second, '1', '3') && (second != '_' || is_between(peek(reader, 1), '0', '1')))
        return SEPARATOR;
    reader->at++;
    return second == '_' ? PARAMETERS : ESCAPED[second - '1'];
}

/* Copies at least `least` names, with dots between them. Returns the token that ends the last
 * one. */
static uint32_t copy_names(struct reader *reader, size_t least, struct buffer *out)
{
    bool is_empty = true;
    for (size_t count = 1;;) {
        uint32_t token = read_token(reader);
        if (token > INVALID && is_empty)
            return INVALID;
        if (token >= INVALID && token != SEPARATOR)
            return count >= least ? token : INVALID;
        is_empty = token == SEPARATOR;
        count += is_empty;
        uint8_t bytes[UTF8_MAX_BYTES];
        buffer_put(out, bytes, utf8_store(bytes, is_empty ? '.' : token));
    }
}

static bool copy_element_type(struct reader *reader, uint32_t letter, struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
        if (letter == (uint32_t)PRIMITIVES[i].letter) {
            put(out, PRIMITIVES[i].name);
            return true;
        }
    }
    return letter == 'L' && copy_names(reader, 1, out) == END_OF_CLASS;
}

static bool copy_parameters(struct reader *reader, struct buffer *out)
{
    put(out, "(");
    for (const char *separator = ""; reader->at < reader->bytes; separator = ", ") {
        put(out, separator);
        size_t dimensions = 0;
        uint32_t token;
        while ((token = read_token(reader)) == ARRAY)
            dimensions++;
        if (!copy_element_type(reader, token, out))
            return false;
        while (dimensions--)
            put(out, "[]");
    }
    put(out, ")");
    return true;
}

bool jni_name_has_prefix(struct span symbol)
{
    return symbol.bytes >= strlen(PREFIX) && memcmp(symbol.data, PREFIX, strlen(PREFIX)) == 0;
}

bool jni_name_demangle(struct span symbol, bool with_parameters, struct buffer *out)
{
    if (!jni_name_has_prefix(symbol))
        return false;
    struct reader reader = {symbol.data, strlen(PREFIX), symbol.bytes};
    size_t start = out->bytes;
    uint32_t ending = copy_names(&reader, 2, out);
    size_t name_end = out->bytes;
    bool is_valid = ending == END || (ending == PARAMETERS && copy_parameters(&reader, out));
    if (!is_valid || !with_parameters)
        out->bytes = is_valid ? name_end : start;
    return is_valid;
}
