/* --format csv: a header, and then one line for each row, quoted as in RFC 4180. */
#include <string.h>

#include "core/base/array.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/format.h"
#include "tools/analysis/report/heading.h"

static void put_scalar(struct buffer *out, struct value value)
{
    if (value.type == VALUE_TEXT)
        escape_for_terminal(out, value.text);
    else
        put_plain_value(out, value);
}

static void put_list(struct buffer *cell, struct report *report, const struct row *row,
                     const struct field *field, size_t length)
{
    struct buffer item = {0};
    for (size_t i = 0; i < length; i++) {
        item.bytes = 0;
        put_scalar(&item, field->get_item(report, row, i));
        append(cell, i ? ";" : "");
        append_replacing(cell, terminated(&item), ';', "\\x3b");
    }
    cell->failed |= item.failed;
    buffer_deinit(&item);
}

/* A spreadsheet runs a cell that starts like a formula, even a quoted one, so such a cell gets an
 * apostrophe in front. Cells with a semicolon are quoted too, because in many countries
 * spreadsheets split lines there. */
static void put_cell(struct buffer *out, const char *text)
{
    char first = text[strspn(text, " ")];
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    append(out, quote);
    append(out, first && strchr("=+-@", first) ? "'" : "");
    append_replacing(out, text, '"', "\"\"");
    append(out, quote);
}

static void put_field(struct buffer *out, struct report *report, const struct row *row,
                      const struct field *field, struct buffer *cell)
{
    struct value value = field->get(report, row, field->argument);
    if (value.type != VALUE_TEXT && value.type != VALUE_LIST && value.type != VALUE_OBJECT) {
        put_scalar(out, value);
        return;
    }
    cell->bytes = 0;
    if (value.type == VALUE_LIST)
        put_list(cell, report, row, field, value.integer);
    else if (value.type == VALUE_OBJECT)
        put_json_value(cell, report, row, field, value);
    else
        put_scalar(cell, value);
    put_cell(out, terminated(cell));
}

static bool has_field(const struct report *report, const char *name)
{
    const struct field *set;
    for (size_t i = 0; (set = report_fields(report, i)); i++)
        for (const struct field *field = set; field->name; field++)
            if (strcmp(field->name, name) == 0)
                return true;
    return false;
}

/* CSV has no place for facts about the whole report. If such a fact changes what the rows mean, as
 * an incomplete trace does, it becomes an extra column. */
static void put_unusual_facts(struct report *report, struct buffer *names, struct buffer *cells)
{
    static const struct {
        const char *name;
        uint64_t value;
    } USUAL[] = {{"complete", true}, {"omitted_rows", 0}, {"runs", 1}, {"sampled", false}};
    for (const struct field *field = HEADING_FIELDS; field->name; field++) {
        for (size_t i = 0; i < COUNT_OF(USUAL); i++) {
            if (strcmp(field->name, USUAL[i].name) != 0 || has_field(report, field->name))
                continue;
            struct value value = field->get(report, NULL, field->argument);
            if (value.integer == USUAL[i].value)
                continue;
            append_format(names, ",%s", field->name);
            append(cells, ",");
            put_scalar(cells, value);
        }
    }
}

/* Writes the header if `row` is NULL. */
static void put_line(struct output *output, struct report *report, const struct row *row,
                     struct buffer *cell, const char *end)
{
    const char *before = "";
    const struct field *set;
    for (size_t i = 0; (set = report_fields(report, i)); i++) {
        for (const struct field *field = set; field->name; field++) {
            append(&output->text, before);
            if (row)
                put_field(&output->text, report, row, field, cell);
            else
                append(&output->text, field->name);
            before = ",";
        }
    }
    append(&output->text, end);
    output_end_line(output);
}

static void write_csv(struct report *report, struct output *output)
{
    struct buffer cell = {0}, more_names = {0}, more_cells = {0};
    put_unusual_facts(report, &more_names, &more_cells);
    put_line(output, report, NULL, &cell, terminated(&more_names));
    struct row_copy copy;
    const struct row *row;
    for (size_t i = 0; !output->error && (row = report_next_row(report, i, &copy)); i++)
        put_line(output, report, row, &cell, terminated(&more_cells));
    output_release(output, &cell);
    output_release(output, &more_names);
    output_release(output, &more_cells);
}

const struct format FORMAT_CSV = {.name = "csv", .extension = ".csv", .write = write_csv};
