#include "tools/analysis/cursor/call_values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/analysis/base/append.h"
#include "tools/analysis/base/digits.h"

struct call_values *call_values_copy(const struct call_values *values)
{
    struct call_values *copy = malloc(call_values_bytes(values));
    return copy ? memcpy(copy, values, call_values_bytes(values)) : NULL;
}

bool call_values_equal(const struct call_values *a, const struct call_values *b)
{
    if (!a || !b)
        return a == b;
    return call_values_bytes(a) == call_values_bytes(b) &&
           memcmp(a->words, b->words, call_values_bytes(a) - sizeof *a) == 0;
}

static void copy_text(char *out, size_t room, struct span text)
{
    size_t bytes = text.bytes < room ? text.bytes : room - 1;
    memcpy(out, text.data, bytes);
    out[bytes] = '\0';
}

/* These two write a terminated text, and return its end. A list of calls has no time for printf. */
static char *write_pointer(char *out, uint64_t word)
{
    *out++ = '0';
    *out++ = 'x';
    for (int shift = (63 - __builtin_clzll(word | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[word >> shift & 15];
    *out = '\0';
    return out;
}

static int64_t extended(uint64_t word, const struct parameter *parameter)
{
    uint64_t unused_bits = 64 - 8 * parameter->bytes;
    return (int64_t)(word << unused_bits) >> unused_bits;
}

static inline char *write_integer(char *out, uint64_t word, const struct parameter *parameter)
{
    if (parameter->type == TYPE_SIGNED && extended(word, parameter) < 0) {
        *out++ = '-';
        word = -(uint64_t)extended(word, parameter);
    }
    out = digits_put(out, word);
    *out = '\0';
    return out;
}

static void show_pointer(struct call_value *value, enum value_form form, uint64_t word)
{
    value->form = form;
    write_pointer(value->text, word);
}

/* The text has as few digits as give the same number again. */
static void show_real(struct call_value *value, uint64_t word, uint64_t bytes)
{
    float single;
    double real;
    memcpy(&single, &word, sizeof single);
    memcpy(&real, &word, sizeof real);
    real = bytes == sizeof single ? single : real;
    value->form = isfinite(real) ? FORM_NUMBER : FORM_WORD;
    for (int digits = bytes == sizeof single ? 6 : 15; digits <= 17; digits++) {
        snprintf(value->text, sizeof value->text, "%.*g", digits, real);
        double again = strtod(value->text, NULL);
        if (bytes == sizeof single ? (float)again == single : again == real)
            break;
    }
    value->number = strtod(value->text, NULL);
}

static void show_integer(struct call_value *value, uint64_t word, const struct parameter *parameter)
{
    uint64_t unused_bits = 64 - 8 * parameter->bytes;
    value->form = FORM_NUMBER;
    if (parameter->type == TYPE_SIGNED)
        value->number = (long double)extended(word, parameter);
    write_integer(value->text, word, parameter);
    for (struct cursor list = cursor_over(parameter->enumerators); list.left;) {
        bool is_it = (cursor_varint(&list) ^ word) << unused_bits == 0;
        struct span name = cursor_string(&list);
        if (is_it && name.bytes) {
            value->form = FORM_WORD;
            copy_text(value->text, sizeof value->text, name);
            return;
        }
    }
}

static size_t show_text(struct call_value *value, const uint64_t *words, size_t count)
{
    if (count >= 2 && words[0] == NO_TEXT) {
        value->number = (long double)words[1];
        show_pointer(value, FORM_NOT_STRING, words[1]);
        return 2;
    }
    struct value_text text;
    size_t taken = value_text_read(words, count, &text);
    value->has_number = false;
    if (!taken)
        return count;
    char *out = value->text;
    for (size_t i = 0; i < text.bytes; i++) {
        if (text.data[i])
            *out++ = text.data[i];
        else
            out += sprintf(out, "\\x00");
    }
    sprintf(out, "%s", text.is_cut ? "..." : "");
    value->form = FORM_STRING;
    return taken;
}

/* Returns how many of the words it takes. */
static size_t show(struct call_value *value, const struct parameter *parameter,
                   const uint64_t *words, size_t count)
{
    if (parameter->type == TYPE_UNKNOWN || !count)
        return 0;
    value->has_number = true;
    value->number = (long double)words[0];
    switch (parameter->type) {
    case TYPE_TEXT:
        return show_text(value, words, count);
    case TYPE_POINTER:
        show_pointer(value, FORM_WORD, words[0]);
        break;
    case TYPE_FLOAT:
        show_real(value, words[0], parameter->bytes);
        break;
    case TYPE_BOOLEAN:
        value->form = FORM_BOOLEAN;
        sprintf(value->text, "%s", words[0] ? "true" : "false");
        break;
    default:
        show_integer(value, words[0], parameter);
    }
    return 1;
}

/* The first word of the arguments has a bit for each that could not be read, and so has no word. */
bool call_values_next(struct value_walk *walk, struct call_value *value)
{
    const struct call_values *values = walk->values;
    struct cursor list = cursor_over(span_from(values->parameters, walk->parameter_bytes));
    struct parameter parameter;
    if (walk->index > MOST_PARAMETERS || !parameter_read(&list, &parameter))
        return false;
    walk->parameter_bytes = values->parameters.bytes - list.left;
    value->form = FORM_UNKNOWN;
    value->is_result = parameter.is_result;
    value->has_number = false;
    value->text[0] = '\0';
    copy_text(value->name, sizeof value->name,
              parameter.is_result ? span_of_text("result") : parameter.name);
    if (parameter.is_result)
        show(value, &parameter, values->words + values->argument_words, values->result_words);
    else if (values->argument_words && !(values->words[0] >> walk->index & 1))
        walk->word += show(value, &parameter, values->words + 1 + walk->word,
                           values->argument_words - 1 - walk->word);
    walk->index++;
    return true;
}

bool call_values_find(const struct call_values *values, const char *name, struct call_value *value)
{
    for (struct value_walk walk = {.values = values}; values && call_values_next(&walk, value);)
        if (strcmp(value->name, name) == 0)
            return true;
    return false;
}

bool parameters_have(struct span parameters, const char *name)
{
    struct call_value value;
    return call_values_find(&(struct call_values){.parameters = parameters}, name, &value);
}

void call_value_put(struct buffer *out, const struct call_value *value)
{
    if (value->form != FORM_STRING) {
        append(out, value->form == FORM_UNKNOWN ? "?" : value->text);
        return;
    }
    append(out, "\"");
    append_replacing(out, value->text, '"', "\\\"");
    append(out, "\"");
}

void call_values_put(struct buffer *out, const struct call_values *values)
{
    struct value_walk walk = {.values = values};
    struct call_value value = {0};
    append(out, "(");
    while (call_values_next(&walk, &value) && !value.is_result) {
        append(out, walk.index > 1 ? ", " : "");
        append(out, value.name);
        append(out, "=");
        call_value_put(out, &value);
    }
    append(out, value.is_result ? ") = " : ")");
    if (value.is_result)
        call_value_put(out, &value);
}

void value_layout_init(struct value_layout *layout, struct span parameters)
{
    *layout = (struct value_layout){.parameters = parameters, .is_plain = true};
    struct cursor list = cursor_over(parameters);
    for (struct parameter parameter;
         layout->count <= MOST_PARAMETERS && parameter_read(&list, &parameter);) {
        struct plain_value *value = &layout->values[layout->count];
        struct span name = parameter.name;
        int bytes = parameter.is_result ? sprintf(value->lead, "%s) = ", layout->count ? "" : "(")
                                        : snprintf(value->lead, sizeof value->lead,
                                                   "%s%.*s=", layout->count ? ", " : "(",
                                                   (int)name.bytes, (const char *)name.data);
        layout->is_plain &= bytes < (int)sizeof value->lead && !parameter.enumerators.bytes &&
                            (parameter.type == TYPE_SIGNED || parameter.type == TYPE_UNSIGNED ||
                             parameter.type == TYPE_POINTER) &&
                            !layout->has_result;
        for (size_t i = 0; i < name.bytes; i++)
            layout->is_plain &= span_fixed(name, i, 1) - ' ' <= '~' - ' ';
        value->lead_bytes = (size_t)bytes;
        value->parameter = parameter;
        layout->has_result = parameter.is_result;
        layout->count++;
    }
}

bool value_layout_put(const struct value_layout *layout, struct buffer *out,
                      const struct call_values *values)
{
    enum { ROOM = (MOST_PARAMETERS + 1) * (PLAIN_LEAD_BYTES + 32) };
    if (!layout->is_plain || !layout->count || values->parameters.data != layout->parameters.data ||
        values->argument_words != 1 + layout->count - layout->has_result || values->words[0] ||
        values->result_words != layout->has_result ||
        (out->capacity - out->bytes < ROOM && !buffer_reserve(out, ROOM)))
        return false;
    char *at = (char *)out->data + out->bytes;
    for (size_t i = 0; i < layout->count; i++) {
        const struct plain_value *value = &layout->values[i];
        uint64_t word = values->words[1 + i];
        memcpy(at, value->lead, sizeof value->lead);
        at += value->lead_bytes;
        at = value->parameter.type == TYPE_POINTER ? write_pointer(at, word)
                                                   : write_integer(at, word, &value->parameter);
    }
    *at = ')';
    out->bytes = (size_t)(at + !layout->has_result - (char *)out->data);
    return true;
}
