#include "tools/analysis/cursor/call_values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/analysis/base/append.h"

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

static void show_pointer(struct call_value *value, enum value_form form, uint64_t word)
{
    value->form = form;
    snprintf(value->text, sizeof value->text, "0x%" PRIx64, word);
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
    int64_t extended = (int64_t)(word << unused_bits) >> unused_bits;
    value->form = FORM_NUMBER;
    if (parameter->type == TYPE_SIGNED) {
        value->number = (long double)extended;
        snprintf(value->text, sizeof value->text, "%" PRId64, extended);
    } else {
        snprintf(value->text, sizeof value->text, "%" PRIu64, word);
    }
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
