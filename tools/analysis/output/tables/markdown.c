#include "tools/analysis/output/tables/markdown.h"

#include <stdlib.h>

#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/tables/table_cells.h"

enum { INDENT_LEVELS = 24 };

static size_t longest_backtick_run(const char *text)
{
    size_t longest = 0;
    for (size_t run; (text = strchr(text, '`')); text += run) {
        run = strspn(text, "`");
        longest = run > longest ? run : longest;
    }
    return longest;
}

/* In a table, a bar ends the cell even inside a code span, unless one backslash comes before it.
 * Parsers disagree about two backslashes, so a name's own backslash before a bar is written as
 * \x5c. */
void markdown_put_code(struct output *output, const char *text, bool in_table)
{
    struct buffer escaped = {0}, *out = &output->text;
    escape_for_terminal(&escaped, text[0] ? text : " ");
    text = terminated(&escaped);
    size_t fence = longest_backtick_run(text) + 1;
    append_repeated(out, "`", fence);
    append(out, fence > 1 ? " " : "");
    for (; *text; text++) {
        if (in_table && text[0] == '\\' && text[1] == '|')
            append(out, "\\x5c");
        else if (in_table && *text == '|')
            append(out, "\\|");
        else
            buffer_put(out, text, 1);
    }
    append(out, fence > 1 ? " " : "");
    append_repeated(out, "`", fence);
    output_release(output, &escaped);
}

/* Our own numbers contain tildes, and two of them would strike out the text between. */
void markdown_put_prose(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        append(out, strchr("~*<", *text) ? "\\" : "");
        buffer_put(out, text, 1);
    }
}

void markdown_put_paragraph(struct output *output, struct buffer *text)
{
    markdown_put_prose(&output->text, terminated(text));
    append(&output->text, "\n\n");
    output_release(output, text);
}

void markdown_put_cell(struct buffer *out, const char *text)
{
    append(out, "| ");
    markdown_put_prose(out, text);
    append(out, " ");
}

void markdown_end_titles(struct output *output, const char *noun, size_t numbers, size_t words)
{
    append_format(&output->text, "| %s |\n", noun);
    append_repeated(&output->text, "| ---: ", numbers);
    append_repeated(&output->text, "| :--- ", words);
    append(&output->text, "|\n");
}

void markdown_end_row(struct output *output, const char *label, uint32_t depth)
{
    append(&output->text, "| ");
    append_repeated(&output->text, "&emsp;", depth % INDENT_LEVELS);
    if (depth >= INDENT_LEVELS)
        append_format(&output->text, "(%u) ", depth + 1);
    markdown_put_code(output, label, true);
    append(&output->text, " |");
    output_end_line(output);
}

void markdown_end_table(struct output *output, const struct report *report)
{
    append(&output->text, report->row_count ? "\n" : "");
    table_put_omissions(report, output, "");
    append(&output->text, report->cut_rows || report->filtered_rows ? "\n" : "");
}

void markdown_put_overhead(struct output *output, const struct report *report)
{
    if (!report->overhead_warning)
        return;
    struct buffer note = {0};
    append_format(&note, "Note: %s.", report->overhead_warning);
    markdown_put_paragraph(output, &note);
}

static size_t choose_columns(const struct report *report, enum column *columns)
{
    enum column leading = leading_column(report), *next = columns;
    *next++ = leading;
    *next++ = COLUMN_SHARE;
    *next++ = leading == COLUMN_EXCLUSIVE ? COLUMN_INCLUSIVE : COLUMN_EXCLUSIVE;
    *next++ = COLUMN_WAITING;
    if (report_is_much_preempted(report))
        *next++ = COLUMN_PREEMPTED;
    *next++ = COLUMN_CALLS;
    *next++ = COLUMN_MEAN;
    for (enum column i = COLUMN_MIN; report->selection.percentiles && i < COLUMN_COUNT; i++)
        *next++ = i;
    return (size_t)(next - columns);
}

static void put_ranking(struct output *output, struct report *report)
{
    struct buffer text = {0}, *out = &output->text;
    enum column columns[COLUMN_COUNT];
    size_t count = choose_columns(report, columns);
    for (size_t i = 0; i < count; i++)
        markdown_put_cell(out, column_title(columns[i]));
    markdown_end_titles(output, report->view->row_noun, count, 1);

    unsigned marks = 0;
    for (size_t index = 0; index < report->row_count; index++) {
        const struct row *row = ROW_AT(report, index);
        for (size_t i = 0; i < count; i++) {
            struct cell cell = cell_of(report, row, columns[i]);
            marks |= cell.marks;
            text.bytes = 0;
            append_format(&text, "%s%s", cell.text, cell.suffix);
            markdown_put_cell(out, terminated(&text));
        }
        text.bytes = 0;
        if (report->view->put_label)
            report->view->put_label(report, row, &text);
        else
            append(&text, display_name(&report->display_names, row->function));
        markdown_end_row(output, terminated(&text), row->depth);
    }
    output_release(output, &text);
    markdown_end_table(output, report);
    for (unsigned mark = 1; mark <= marks; mark *= 2) {
        if (marks & mark) {
            append_format(&text, "Mark: %s.", mark_legend(report, mark));
            markdown_put_paragraph(output, &text);
        }
    }
    markdown_put_overhead(output, report);
}

/* A view that is not a ranking of code is written as its plain table, in a code block. */
static void put_plain_layout(struct output *output, struct report *report, table_layout *layout)
{
    struct output plain = {0};
    table_write(report, &plain, layout);
    const char *text = terminated(&plain.text);
    if (!plain.text.failed) {
        size_t fence = longest_backtick_run(text) + 3;
        append_repeated(&output->text, "`", fence);
        append_format(&output->text, "text\n%s", text);
        append_repeated(&output->text, "`", fence);
        append(&output->text, "\n\n");
    }
    output_release(output, &plain.text);
}

void markdown_put_warnings(struct output *output, const struct report *report)
{
    for (size_t i = 0; i < report->profile->warning_count; i++) {
        append(&output->text, "- Warning: ");
        markdown_put_code(output, report->profile->warnings[i], false);
        output_end_line(output);
    }
}

void markdown_write(struct report *report, struct output *output, table_layout *layout)
{
    enum view_shape shape = report->view->shape;
    if ((shape == SHAPE_CODE || shape == SHAPE_TREE) && !report->view->columns && report->row_count)
        put_ranking(output, report);
    else
        put_plain_layout(output, report, layout);
    markdown_put_warnings(output, report);
}
