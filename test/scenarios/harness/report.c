/* Asks the installed trace-analyze for JSON. */
#include "report.h"

#include "process.h"

#include <string.h>

json_t *json_of(const char *format, ...)
{
    FORMAT_INTO(command, format);
    json_error_t error;
    json_t *document = json_loads(run_ok("%s --format json", command).out, 0, &error);
    require(document, "%s: bad JSON in line %d: %s", command, error.line, error.text);
    return document;
}

json_t *report(const char *format, ...)
{
    FORMAT_INTO(options, format);
    return json_of(ANALYZE " %s", options);
}

const char *json_text(const json_t *value)
{
    return json_dumps(value, JSON_ENCODE_ANY);
}

json_t *member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    require(value, "no \"%s\" in %s", key, json_text(object));
    return value;
}

long long member_integer(const json_t *object, const char *key)
{
    json_t *value = member(object, key);
    require(json_is_integer(value), "\"%s\" is no integer in %s", key, json_text(object));
    return json_integer_value(value);
}

const char *member_string(const json_t *object, const char *key)
{
    json_t *value = member(object, key);
    require(json_is_string(value), "\"%s\" is no string in %s", key, json_text(object));
    return json_string_value(value);
}

bool member_boolean(const json_t *object, const char *key)
{
    json_t *value = member(object, key);
    require(json_is_boolean(value), "\"%s\" is no boolean in %s", key, json_text(object));
    return json_is_true(value);
}

static bool row_matches(const json_t *row, const char *key, const char *value)
{
    const char *found = json_string_value(member(row, key));
    return found && strcmp(found, value) == 0;
}

json_t *report_row(const json_t *document, const char *key, const char *value)
{
    const json_t *rows = member(document, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (row_matches(json_array_get(rows, i), key, value))
            return json_array_get(rows, i);
    return NULL;
}

long long report_total(const json_t *document, const char *function, const char *field)
{
    const json_t *rows = member(document, "rows");
    long long total = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (row_matches(json_array_get(rows, i), "function", function))
            total += member_integer(json_array_get(rows, i), field);
    return total;
}

const char *report_warnings(const json_t *document)
{
    const json_t *warnings = member(document, "warnings");
    const char *lines = "";
    for (size_t i = 0; i < json_array_size(warnings); i++)
        lines = text("%s%s\n", lines, json_string_value(json_array_get(warnings, i)));
    return lines;
}
