/* --format json: one object, in which each row has a line of its own. */
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/format.h"
#include "tools/analysis/report/heading.h"

static void put_field(struct buffer *out, struct report *report, const struct row *row,
                      const struct field *field)
{
    append(out, field->name);
    append(out, "\": ");
    put_json_value(out, report, row, field, field->get(report, row, field->argument));
}

/* `before` replaces the comma and the quote in front of the first key, such as to open an object.
 * It may be NULL. */
static void put_fields(struct buffer *out, struct report *report, const struct row *row,
                       const struct field *set, const char *before)
{
    for (const struct field *field = set; field && field->name; field++) {
        append(out, before && field == set ? before : ", \"");
        put_field(out, report, row, field);
    }
}

static void put_inner_rows(struct buffer *out, struct report *report, const struct row *row)
{
    const struct field *const *sets = report->view->inner_fields;
    append(out, ", \"inside\": [");
    for (size_t i = 0; i < row->inner_count; i++) {
        append(out, i ? ",\n" : "\n");
        for (size_t set = 0; sets[set]; set++)
            put_fields(out, report, row_inner_rows(report, row) + i, sets[set],
                       set ? NULL : "    {\"");
        append(out, "}");
    }
    append(out, "]");
}

static void put_row(struct buffer *out, struct report *report, const struct row *row)
{
    const struct field *set;
    for (size_t i = 0; (set = report_fields(report, i)); i++)
        put_fields(out, report, row, set, i ? NULL : "  {\"");
    if (report->view->inner_fields[0])
        put_inner_rows(out, report, row);
    append(out, "}");
}

static void put_heading(struct buffer *out, struct report *report)
{
    put_fields(out, report, NULL, HEADING_FIELDS, "{\"");
    put_fields(out, report, NULL, report->view->heading, ",\n \"");
    append(out, ",\n \"warnings\": [");
    for (size_t i = 0; report_warning(report, i); i++) {
        append(out, i ? ", " : "");
        escape_for_json(out, report_warning(report, i));
    }
    append(out, "],\n \"rows\": [");
}

static void write_json(struct report *report, struct output *output)
{
    report_locate_sources(report);
    put_heading(&output->text, report);
    struct row_copy copy;
    const struct row *row;
    for (size_t i = 0; !output->error && (row = report_next_row(report, i, &copy)); i++) {
        append(&output->text, i ? "," : "");
        output_end_line(output);
        put_row(&output->text, report, row);
    }
    append(&output->text, "]}");
    output_end_line(output);
}

const struct format FORMAT_JSON = {.name = "json", .extension = ".json", .write = write_json};
