/* The arguments, result and call site that were recorded of one call, and how each is shown. The
 * event cursor gives them with a call's span. Any thread may call these. */
#ifndef TOOLS_ANALYSIS_CURSOR_CALL_VALUES_H
#define TOOLS_ANALYSIS_CURSOR_CALL_VALUES_H

#include "core/format/values.h"

struct call_values {
    struct span parameters; /* as in a function_record; they live as long as the profile */
    uint32_t site_module;   /* PROFILE_NONE if the site is unknown */
    uint32_t site_offset;   /* of the return address */
    uint32_t argument_words, result_words;
    uint64_t words[];
};

static inline size_t call_values_bytes(const struct call_values *values)
{
    return sizeof *values + (values->argument_words + values->result_words) * sizeof(uint64_t);
}

/* The caller frees the copy, which is NULL without memory. */
struct call_values *call_values_copy(const struct call_values *values);

/* Whether the arguments and results are the same. Either may be NULL. */
bool call_values_equal(const struct call_values *a, const struct call_values *b);

enum value_form {
    FORM_UNKNOWN,
    FORM_NUMBER,
    FORM_BOOLEAN,
    FORM_WORD,       /* a pointer, an enumerator, or a number that JSON cannot hold */
    FORM_STRING,     /* it ends in "..." if it was cut */
    FORM_NOT_STRING, /* a pointer that was to lead to a string, and is null or bad */
};

/* One argument or result. The texts are not escaped. */
struct call_value {
    enum value_form form;
    bool is_result, has_number;
    long double number; /* wide enough for any integer, on the processors that record values */
    char name[80];
    char text[4 * VALUE_TEXT_BYTES + 4];
};

/* To go through a call's values, set `values` and leave the rest zero. */
struct value_walk {
    const struct call_values *values;
    size_t parameter_bytes, word, index;
};

/* Gives the arguments in order, and then the result if the function has one. */
bool call_values_next(struct value_walk *walk, struct call_value *value);

/* `name` is that of a parameter, or "result". Returns false if the call has no such value. */
bool call_values_find(const struct call_values *values, const char *name, struct call_value *value);

/* Whether a function_record's list of parameters has the name. */
bool parameters_have(struct span parameters, const char *name);

/* These append text for people, such as `"a.txt"` and `(path="a.txt", flags=0) = 3`. It still has
 * to be escaped. */
void call_value_put(struct buffer *out, const struct call_value *value);
void call_values_put(struct buffer *out, const struct call_values *values);

enum { PLAIN_LEAD_BYTES = 32 };

/* A function's parameters, read once for all its calls. */
struct value_layout {
    struct span parameters;
    bool is_plain; /* all are integers or pointers, with short names that need no escaping */
    bool has_result;
    size_t count;
    struct plain_value {
        char lead[PLAIN_LEAD_BYTES]; /* the text before the value */
        size_t lead_bytes;
        struct parameter parameter;
    } values[MOST_PARAMETERS + 1];
};

void value_layout_init(struct value_layout *layout, struct span parameters);

/* A quicker call_values_put, whose text needs no escaping. It returns false and does nothing unless
 * the layout is plain and the call has all its values. */
bool value_layout_put(const struct value_layout *layout, struct buffer *out,
                      const struct call_values *values);

#endif
