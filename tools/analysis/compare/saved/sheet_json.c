/* Parses a report of --format json, with any white space and its keys in any order. */
#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>

#include "tools/analysis/compare/saved/sheet.h"
#include "tools/analysis/views/views.h"

static bool read_cell(struct sheet *sheet, struct sheet_row *row, size_t column,
                      const json_t *value)
{
    bool is_text = column >= SHEET_FUNCTION, is_flag = sheet_column_is_flag(column);
    sheet->has_column[column] |= value != NULL;
    if (!value || json_is_null(value)) {
        if (!is_text)
            row->numbers[column] = NAN;
    } else if (is_text && json_is_string(value)) {
        row->texts[column - SHEET_FUNCTION] =
            arena_copy(sheet->arena, span_of_text(json_string_value(value)));
    } else if (is_flag && json_is_boolean(value)) {
        row->numbers[column] = json_is_true(value);
    } else if (!is_text && json_is_number(value) && json_number_value(value) >= 0) {
        row->numbers[column] = json_number_value(value);
    } else {
        return sheet_fail(sheet, "row %zu: \"%s\" must be %s", row->number,
                          SHEET_COLUMN_NAMES[column],
                          is_text   ? "text"
                          : is_flag ? "true or false"
                                    : "a number from 0 up");
    }
    return true;
}

static bool read_document(struct sheet *sheet, const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    const json_t *format = json_object_get(document, "format");
    const char *view = json_string_value(json_object_get(document, "view"));
    const char *ended = json_string_value(json_object_get(document, "ended"));
    if (!json_is_array(rows))
        return sheet_fail(sheet, "it is JSON, but no report: it has no list of \"rows\"");
    if (json_number_value(format) > 1)
        return sheet_fail(sheet, "it has report format %g, which needs a newer trace-analyze",
                          json_number_value(format));
    if (view && strcmp(view, VIEW_BY_FUNCTION.name) != 0 && strcmp(view, VIEW_BY_PATH.name) != 0)
        return sheet_fail(sheet, "it is a report of --%s; a baseline is --by-function or --by-path",
                          view);
    if (ended && strcmp(ended, "running") == 0 &&
        !json_is_true(json_object_get(document, "sampled")))
        sheet->shortfall = "a program that was still running";
    if (json_is_true(json_object_get(document, "excerpt")))
        sheet->shortfall = "only the end of a run";

    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct sheet_row row = {.number = i + 1};
        for (size_t column = 0; column < SHEET_COLUMNS; column++) {
            bool in_heading = column >= SHEET_RUNS && column <= SHEET_COMPLETE;
            const json_t *object = in_heading ? document : json_array_get(rows, i);
            if (!read_cell(sheet, &row, column,
                           json_object_get(object, SHEET_COLUMN_NAMES[column])))
                return false;
        }
        buffer_put(&sheet->rows, &row, sizeof row);
    }
    return true;
}

static jmp_buf out_of_memory;

/* A failed allocation jumps out of the parser. If it returned NULL, Jansson would report bad
 * syntax, drop a character, or crash. */
static void *allocate_or_leave(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        longjmp(out_of_memory, 1);
    return block;
}

static bool parse(struct sheet *sheet, struct span text)
{
    json_error_t error;
    json_t *document =
        json_loadb(text.data, text.bytes, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    if (!document)
        return sheet_fail(sheet, "line %d is not valid JSON: %s", error.line, error.text);
    bool ok = read_document(sheet, document);
    json_decref(document);
    return ok;
}

bool sheet_parse_json(struct sheet *sheet, struct span text)
{
    if (setjmp(out_of_memory)) {
        json_set_alloc_funcs(malloc, free);
        return sheet_fail(sheet, "out of memory");
    }
    json_set_alloc_funcs(allocate_or_leave, free);
    bool ok = parse(sheet, text);
    json_set_alloc_funcs(malloc, free);
    return ok;
}
