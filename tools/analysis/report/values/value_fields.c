#include "tools/analysis/report/values/value_fields.h"

#include <stdio.h>

#include "tools/analysis/report/fields.h"

struct value value_in_form(enum value_form form, const char *text)
{
    switch (form) {
    case FORM_NUMBER:
        return (struct value){VALUE_NUMERAL, .text = text};
    case FORM_BOOLEAN:
        return value_boolean(strcmp(text, "false") != 0);
    case FORM_WORD:
    case FORM_STRING:
        return (struct value){VALUE_TEXT, .text = text};
    default:
        return value_text(NULL);
    }
}

bool find_call_value(struct symbolizer *symbolizer, const struct call_values *values,
                     const char *name, struct call_value *value)
{
    if (!values || strcmp(name, "site") != 0)
        return call_values_find(values, name, value);
    const char *site = symbolizer_site(symbolizer, values->site_module, values->site_offset);
    *value = (struct call_value){.form = site ? FORM_WORD : FORM_UNKNOWN};
    snprintf(value->text, sizeof value->text, "%s", site ? site : "");
    return true;
}

/* A format writes each value before it asks for the next. */
static struct call_value latest;

static struct value get_arguments(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    struct value_walk walk = {.values = row->values};
    size_t count = 0;
    while (row->values && call_values_next(&walk, &latest))
        count += !latest.is_result;
    return (struct value){row->values ? VALUE_OBJECT : VALUE_NULL, .integer = 2 * count};
}

static struct value get_argument(struct report *report, const struct row *row, size_t index)
{
    (void)report;
    for (struct value_walk walk = {.values = row->values};
         index % 2 == 0 && walk.index <= index / 2;)
        call_values_next(&walk, &latest);
    return index % 2 ? value_in_form(latest.form, latest.text)
                     : (struct value){VALUE_TEXT, .text = latest.name};
}

static struct value get_named(struct report *report, const struct row *row, size_t is_site)
{
    return find_call_value(report->symbolizer, row->values, is_site ? "site" : "result", &latest)
               ? value_in_form(latest.form, latest.text)
               : value_text(NULL);
}

const struct field VALUE_FIELDS[] = {
    {"arguments", get_arguments, 0, get_argument},
    {"result", get_named, false, NULL},
    {"site", get_named, true, NULL},
    {0},
};
