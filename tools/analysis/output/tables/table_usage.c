/* The table of --allocations, --locks and --io. The end of a field's name tells its unit. */
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/tables/table.h"

enum { COLUMN_WIDTH = 11, MAX_INDENT_LEVELS = 24 };

static bool has_unit(const struct field *field, const char *unit)
{
    return span_ends_with(span_of_text(field->name), unit);
}

static void put_titles(const struct view *view, struct output *output)
{
    table_emphasize(output, EMPHASIS_FAINT);
    for (const struct field *field = view->columns; field->name; field++)
        append_format(&output->text, "%*.*s  ", COLUMN_WIDTH, (int)strcspn(field->name, "_"),
                      field->name);
    append(&output->text, "function");
    table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
}

/* Returns how many columns it has written. */
static size_t put_figures(struct report *report, struct output *output, const struct row *row)
{
    size_t start = output->text.bytes;
    for (const struct field *field = report->view->columns; field->name; field++) {
        uint64_t figure = field->get(report, row, field->argument).integer;
        append_format(&output->text, "%*s  ", COLUMN_WIDTH,
                      !figure                    ? "-"
                      : has_unit(field, "bytes") ? number_size(figure).text
                      : has_unit(field, "_ns")   ? number_duration(figure).text
                                                 : number_count(figure).text);
    }
    append_repeated(&output->text, " ", 2 * (size_t)(row->depth % MAX_INDENT_LEVELS));
    return output->text.bytes - start;
}

void table_write_usage(struct report *report, struct output *output)
{
    put_titles(report->view, output);
    struct buffer label = {0};
    for (size_t i = 0; i < report->row_count && !output->error; i++) {
        label.bytes = 0;
        report->view->put_label(report, &report->rows[i], &label);
        table_put_name(output, terminated(&label), put_figures(report, output, &report->rows[i]));
        output_end_line(output);
    }
    output_release(output, &label);
    table_emphasize(output, EMPHASIS_STRONG);
    put_figures(report, output, &report->total);
    append(&output->text, "(total)");
    table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
    if (report->cut_rows || report->filtered_rows)
        output_end_line(output);
    table_put_omissions(report, output, "");
}
