/* The tables of --by-rank and --imbalance. The name of a column's field is its title, and ends in
 * "_ns" if it is a time. */
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/report/ranges.h"

enum { MOST_COLUMNS = 8 };

struct layout {
    size_t widths[MOST_COLUMNS];
    bool has_doubts;
};

/* Returns the title if `row` is NULL. */
static struct number cell_text(struct report *report, const struct row *row,
                               const struct field *field)
{
    struct number text = {"-"};
    if (!row) {
        snprintf(text.text, sizeof text.text, "%.*s", (int)strcspn(field->name, "_"), field->name);
        return text;
    }
    struct value value = field->get(report, row, field->argument);
    if (value.type == VALUE_NULL)
        return text;
    return strchr(field->name, '_') ? number_duration(value.integer) : number_count(value.integer);
}

static bool is_in_doubt(const struct report *report, const struct row *row)
{
    return range_is_wide(row_selected_range(
        report, row, report->selection.sort == SORT_INCLUSIVE ? TIME_INCLUSIVE : TIME_EXCLUSIVE));
}

static void measure(struct layout *layout, struct report *report, const struct row *row)
{
    const struct field *columns = report->view->columns;
    for (size_t i = 0; columns[i].name; i++) {
        size_t width = strlen(cell_text(report, row, &columns[i]).text);
        layout->widths[i] = width > layout->widths[i] ? width : layout->widths[i];
    }
    layout->has_doubts |= row && is_in_doubt(report, row);
}

/* Returns how many columns it has written. */
static size_t put_figures(struct output *output, const struct layout *layout, struct report *report,
                          const struct row *row)
{
    const struct field *columns = report->view->columns;
    size_t start = output->text.bytes;
    if (layout->has_doubts)
        append(&output->text, row && is_in_doubt(report, row) ? "~ " : "  ");
    for (size_t i = 0; columns[i].name; i++)
        append_format(&output->text, "%*s  ", (int)layout->widths[i],
                      cell_text(report, row, &columns[i]).text);
    return output->text.bytes - start;
}

static void put_rows(struct output *output, const struct layout *layout, struct report *report)
{
    table_emphasize(output, EMPHASIS_STRONG);
    put_figures(output, layout, report, NULL);
    append(&output->text, report->view->row_noun);
    table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
    struct buffer label = {0};
    for (size_t i = 0; i < report->row_count && !output->error; i++) {
        const struct row *row = &report->rows[i];
        label.bytes = 0;
        if (report->view->put_label)
            report->view->put_label(report, row, &label);
        else
            append(&label, display_name(&report->display_names, row->function));
        table_put_name(output, terminated(&label), put_figures(output, layout, report, row));
        output_end_line(output);
    }
    output_release(output, &label);
}

void table_write_ranks(struct report *report, struct output *output)
{
    struct layout layout = {0};
    measure(&layout, report, NULL);
    for (size_t i = 0; i < report->row_count; i++)
        measure(&layout, report, &report->rows[i]);

    struct buffer line = {0};
    report->view->put_remark(report, true, &line);
    append_format(&line, " %s%s time%s", report->selection.raw ? "raw" : "net",
                  report->selection.running ? " running" : "",
                  report->total.sampled ? ", estimated from samples" : "");
    table_put_sentence(output, EMPHASIS_NONE, &line);
    output_end_line(output);
    put_rows(output, &layout, report);
    output_end_line(output);
    table_put_omissions(report, output, "");
    if (layout.has_doubts)
        table_put_note(output, "~ these times are in doubt; JSON has the range of their sum");
    struct buffer remark = {0};
    line = (struct buffer){0};
    report->view->put_remark(report, false, &remark);
    if (remark.bytes) {
        escape_for_terminal(&line, terminated(&remark));
        table_put_sentence(output, EMPHASIS_FAINT, &line);
    }
    output_release(output, &remark);
}
