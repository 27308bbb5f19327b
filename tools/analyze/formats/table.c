#include "tools/analyze/formats/table.h"

#include "tools/analyze/formats/escape.h"
#include "tools/analyze/formats/numbers.h"

/* In a narrower space the line wraps instead. */
enum { LEAST_NAME_COLUMNS = 12 };

void table_emphasize(struct output *output, enum emphasis emphasis)
{
    static const char *const CODES[] = {
        [EMPHASIS_NONE] = "\033[0m", [EMPHASIS_STRONG] = "\033[1m",   [EMPHASIS_FAINT] = "\033[2m",
        [EMPHASIS_BAR] = "\033[36m", [EMPHASIS_WARNING] = "\033[33m",
    };
    if (output->style.color)
        append(&output->text, CODES[emphasis]);
}

void table_put_name(struct output *output, const char *name, size_t used_columns)
{
    size_t columns = output->style.columns;
    if (!columns) {
        escape_for_terminal(&output->text, name);
        return;
    }
    struct buffer escaped = {0};
    escape_for_terminal(&escaped, name);
    text_put_fitted(&output->text, terminated(&escaped),
                    columns > used_columns + LEAST_NAME_COLUMNS ? columns - used_columns
                                                                : LEAST_NAME_COLUMNS);
    output_release(output, &escaped);
}

void table_put_omissions(const struct report *report, struct output *output, const char *prefix)
{
    struct buffer *out = &output->text;
    const struct view *view = report->view;
    const struct selection *selection = &report->selection;
    if (report->cut_rows) {
        append_format(out, "%sShowing %s of ", prefix, number_count(report->row_count).text);
        put_counted(out, report->row_count + report->cut_rows, view->row_noun, view->rows_noun);
        append(out, "; --top N or --top all shows more.");
        output_end_line(output);
    }
    if (report->filtered_rows) {
        append_format(out, "%sLeft out by %s%s%s: ", prefix, selection->depth ? "--depth" : "",
                      selection->depth && selection->min_time_ns ? " and " : "",
                      selection->min_time_ns ? "--min-time" : "");
        put_counted(out, report->filtered_rows, view->row_noun, view->rows_noun);
        append(out, ".");
        output_end_line(output);
    }
}

static void write_table(struct report *report, struct output *output)
{
    static void (*const LAYOUTS[])(struct report *, struct output *) = {
        [SHAPE_CODE] = table_write_ranking,   [SHAPE_EXECUTION] = table_write_ranking,
        [SHAPE_TREE] = table_write_ranking,   [SHAPE_STACKS] = table_write_stacks,
        [SHAPE_PROCESSES] = table_write_info, [SHAPE_PATTERNS] = table_write_patterns,
    };
    enum view_shape shape = report->view->shape;
    /* A name that was asked for in full may wrap. */
    if (report->selection.full_names)
        output->style.columns = 0;
    LAYOUTS[shape](report, output);

    /* Stacks have no times to distort, and patterns are the remedy. */
    if (report->overhead_warning && shape != SHAPE_STACKS && shape != SHAPE_PATTERNS) {
        table_emphasize(output, EMPHASIS_WARNING);
        append_format(&output->text, "Note: %s.", report->overhead_warning);
        table_emphasize(output, EMPHASIS_NONE);
        output_end_line(output);
    }
}

const struct format FORMAT_TABLE = {"table", ".txt", true, write_table};
