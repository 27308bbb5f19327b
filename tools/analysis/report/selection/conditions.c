#include "tools/analysis/report/selection/conditions.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/report/values/value_fields.h"

enum { NAMED_VALUES = 20 };

const char *condition_parse(struct condition *condition, const char *text)
{
    const char *sign = text + strcspn(text, "!<=>");
    while (*sign == '>' && sign > text && sign[-1] == '-')
        sign += 1 + strcspn(sign + 1, "!<=>");
    int name_bytes = (int)(sign - text);
    while (name_bytes && text[name_bytes - 1] == ' ')
        name_bytes--;
    if (!name_bytes || !*sign || (*sign == '!' && sign[1] != '='))
        return "it must be a name, one of = != < <= > >=, and a value, as in 'size>4096'";
    *condition = (struct condition){.accepted = *sign == '!'   ? IS_LESS | IS_GREATER
                                                : *sign == '<' ? IS_LESS
                                                : *sign == '>' ? IS_GREATER
                                                               : IS_EQUAL};
    snprintf(condition->name, sizeof condition->name, "%.*s", name_bytes, text);
    condition->accepted |= *sign != '!' && sign[1] == '=' ? IS_EQUAL : 0;
    const char *rest = sign + 1 + (sign[1] == '=');
    condition->text = rest + strspn(rest, " ");
    char *end;
    condition->number = strtold(condition->text, &end);
    condition->has_number = end != condition->text && !*end;
    return condition->has_number || *sign == '!' || *sign == '=' ? NULL
                                                                 : "< and > compare only numbers";
}

static bool holds(const struct condition *condition, const struct call_value *value)
{
    if (value->form == FORM_UNKNOWN)
        return false;
    if (condition->has_number && value->has_number) {
        /* A fraction is compared as it is shown, so that 0.1 equals the nearest float. */
        long double number =
            value->form == FORM_NUMBER ? strtold(value->text, NULL) : value->number;
        return condition->accepted & ((number < condition->number ? IS_LESS : 0) |
                                      (number == condition->number ? IS_EQUAL : 0) |
                                      (number > condition->number ? IS_GREATER : 0));
    }
    bool matches =
        !strcmp(condition->text, value->text) || !fnmatch(condition->text, value->text, 0);
    return condition->accepted == (matches ? IS_EQUAL : IS_LESS | IS_GREATER);
}

static bool takes_call(void *context, const struct profile_span *call)
{
    const struct conditions *conditions = context;
    const struct condition *list = (const void *)conditions->list.data;
    struct call_value value;
    for (size_t i = 0; i < conditions->list.bytes / sizeof *list; i++)
        if (!find_call_value(conditions->symbolizer, call->values, list[i].name, &value) ||
            !holds(&list[i], &value))
            return false;
    return true;
}

const char *conditions_apply(struct conditions *conditions, struct symbolizer *symbolizer)
{
    const struct condition *list = (const void *)conditions->list.data;
    conditions->symbolizer = symbolizer;
    for (size_t i = 0; i < conditions->list.bytes / sizeof *list; i++) {
        const char *problem = explain_unknown_value(symbolizer, "--where", list[i].name);
        if (problem)
            return problem;
        symbolizer->profile->load_state->takes_call = takes_call;
        symbolizer->profile->load_state->takes_context = conditions;
    }
    return NULL;
}

const char *explain_unknown_value(struct symbolizer *symbolizer, const char *option,
                                  const char *name)
{
    const struct profile *profile = symbolizer->profile;
    bool has_values = false;
    for (size_t i = 0; i < profile->process_count; i++)
        has_values |= profile->processes[i].records & RECORDS_VALUES;
    for (size_t i = 0; has_values && i < profile->function_count; i++)
        if (!strcmp(name, "site") || parameters_have(profile->functions[i].parameters, name))
            return NULL;
    struct buffer text = {0};
    struct keyed_table named = KEYED_TABLE_OF(bool);
    if (has_values)
        append_format(&text, "%s: no function has a value '%s'; there are site", option, name);
    else
        append_format(&text, "%s needs values; record them with --values or TRACE_VALUES", option);
    for (size_t i = 0; i < profile->function_count && named.count <= NAMED_VALUES; i++) {
        struct cursor list = cursor_over(profile->functions[i].parameters);
        for (struct parameter parameter; parameter_read(&list, &parameter);) {
            struct span own = parameter.is_result ? span_of_text("result") : parameter.name;
            if (!keyed_table_find(&named, own) && keyed_table_put(&named, own))
                append_format(&text, ", %.*s", (int)own.bytes, (const char *)own.data);
        }
    }
    append(&text, named.count > NAMED_VALUES ? " and more" : "");
    keyed_table_deinit(&named);
    const char *sentence = symbolizer_keep(symbolizer, &text);
    return sentence ? sentence : "out of memory";
}
