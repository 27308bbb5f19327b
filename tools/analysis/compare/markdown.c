/* --format markdown: a report for a pull request, in GitHub's dialect. All text that comes from a
 * trace or a user stands in code, where nothing is markup. Reached through FORMATS. */
#include <stdlib.h>

#include "tools/analysis/compare/diff_table.h"
#include "tools/analysis/compare/gate.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/output/tables/table_cells.h"

/* A comment on GitHub holds 65,536 characters. */
enum { SHOWN_FINDINGS = 50, INDENT_LEVELS = 24 };

static size_t longest_backtick_run(const char *text)
{
    size_t longest = 0;
    for (size_t run; (text = strchr(text, '`')); text += run) {
        run = strspn(text, "`");
        longest = run > longest ? run : longest;
    }
    return longest;
}

/* In a table a bar ends the cell even in code, unless one backslash comes before it. Parsers
 * disagree about two, so a backslash of the name's own is spelt out there. */
static void put_code(struct output *output, const char *text, bool in_table)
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

/* For our own words and numbers, in which two tildes would strike out what lies between. */
static void put_prose(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        append(out, strchr("~*<", *text) ? "\\" : "");
        buffer_put(out, text, 1);
    }
}

static void put_paragraph(struct output *output, struct buffer *text)
{
    put_prose(&output->text, terminated(text));
    append(&output->text, "\n\n");
    output_release(output, text);
}

static void put_cell(struct buffer *out, const char *text)
{
    append(out, "| ");
    put_prose(out, text);
    append(out, " ");
}

static void end_titles(struct output *output, const char *noun, size_t numbers, size_t words)
{
    append_format(&output->text, "| %s |\n", noun);
    append_repeated(&output->text, "| ---: ", numbers);
    append_repeated(&output->text, "| :--- ", words);
    append(&output->text, "|\n");
}

static void end_row(struct output *output, const char *label, uint32_t depth)
{
    append(&output->text, "| ");
    append_repeated(&output->text, "&emsp;", depth % INDENT_LEVELS);
    if (depth >= INDENT_LEVELS)
        append_format(&output->text, "(%u) ", depth + 1);
    put_code(output, label, true);
    append(&output->text, " |");
    output_end_line(output);
}

static void put_finding(struct output *output, const struct finding *finding)
{
    struct buffer *out = &output->text;
    append(out, finding->kind == FINDING_NOTE ? "- Note: " : "- ");
    if (finding->rule) {
        put_code(output, finding->rule, false);
        append(out, finding->kind == FINDING_BREACH ? " is breached by " : ": ");
    }
    if (finding->subject) {
        put_code(output, finding->subject, false);
        append(out, ": ");
    }
    /* Without a subject the sentence itself may name a file or a pattern. */
    if (finding->subject)
        put_prose(out, finding->text);
    else
        put_code(output, finding->text, false);
    output_end_line(output);
}

static void put_gate(struct output *output, const struct gate *gate)
{
    static const char *const RESULTS[] = {"passed", "failed", "could not decide"};
    struct buffer *out = &output->text;
    append_format(out, "### The performance gate %s\n\nRules: ", RESULTS[gate->result]);
    for (size_t i = 0; i < gate->rule_count; i++) {
        append(out, i ? ", " : "");
        put_code(output, gate->rules[i].text, false);
    }
    append(out, "\n\n");
    size_t breaches = 0;
    for (size_t i = 0; i < gate->finding_count; i++)
        if (gate->findings[i].kind != FINDING_BREACH || breaches++ < SHOWN_FINDINGS)
            put_finding(output, &gate->findings[i]);
    if (breaches > SHOWN_FINDINGS)
        append_format(out, "- and %s more breaches, which the log names\n",
                      number_count(breaches - SHOWN_FINDINGS).text);
    append(out, gate->finding_count ? "\n" : "");
}

static size_t put_diff_cells(struct buffer *out, const struct report *report, const struct row *row)
{
    struct diff_cells titles = diff_cells(report, NULL), cells = diff_cells(report, row);
    size_t count = 0;
    for (enum diff_column column = 0; column < DIFF_COLUMNS; column++) {
        if (titles.of[column].text[0]) {
            put_cell(out, cells.of[column].text);
            count++;
        }
    }
    return count;
}

static void end_table(struct output *output, const struct report *report)
{
    append(&output->text, report->row_count ? "\n" : "");
    table_put_omissions(report, output, "");
    append(&output->text, report->cut_rows || report->filtered_rows ? "\n" : "");
}

static void put_overhead(struct output *output, const struct report *report)
{
    if (!report->overhead_warning)
        return;
    struct buffer note = {0};
    append_format(&note, "Note: %s.", report->overhead_warning);
    put_paragraph(output, &note);
}

static void put_diff(struct output *output, const struct report *report)
{
    struct buffer text = {0}, *out = &output->text;
    append(out, "Against ");
    put_code(output, report->comparison->base_name, false);
    append(out, ". ");
    diff_put_totals(&text, report);
    put_paragraph(output, &text);
    if (report->row_count)
        end_titles(output, report->view->row_noun, put_diff_cells(out, report, NULL) - 1, 2);
    for (const struct row *row = report->rows; row < report->rows + report->row_count; row++) {
        put_diff_cells(out, report, row);
        end_row(output, report->comparison->rows[row->subject].label, row->depth);
    }
    end_table(output, report);
    diff_put_counts(&text, report);
    put_paragraph(output, &text);
    put_overhead(output, report);
}

static size_t choose_columns(const struct report *report, enum column *columns)
{
    enum column leading = leading_column(report), *next = columns;
    *next++ = leading;
    *next++ = COLUMN_SHARE;
    *next++ = leading == COLUMN_EXCLUSIVE ? COLUMN_INCLUSIVE : COLUMN_EXCLUSIVE;
    *next++ = COLUMN_WAITING;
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
        put_cell(out, column_title(columns[i]));
    end_titles(output, report->view->row_noun, count, 1);

    unsigned marks = 0;
    for (size_t index = 0; index < report->row_count; index++) {
        const struct row *row = ROW_AT(report, index);
        for (size_t i = 0; i < count; i++) {
            struct cell cell = cell_of(report, row, columns[i]);
            marks |= cell.marks;
            text.bytes = 0;
            append_format(&text, "%s%s", cell.text, cell.suffix);
            put_cell(out, terminated(&text));
        }
        text.bytes = 0;
        if (report->view->put_label)
            report->view->put_label(report, row, &text);
        else
            append(&text, display_name(&report->display_names, row->function));
        end_row(output, terminated(&text), row->depth);
    }
    output_release(output, &text);
    end_table(output, report);
    for (unsigned mark = 1; mark <= marks; mark *= 2) {
        if (marks & mark) {
            append_format(&text, "Mark: %s.", mark_legend(mark));
            put_paragraph(output, &text);
        }
    }
    put_overhead(output, report);
}

/* Views that are no table of code keep their own layout. */
static void put_plain_layout(struct output *output, struct report *report)
{
    struct output plain = {0};
    FORMAT_TABLE.write(report, &plain);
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

static void write_markdown(struct report *report, struct output *output)
{
    enum view_shape shape = report->view->shape;
    if (report->comparison && report->comparison->gate)
        put_gate(output, report->comparison->gate);
    if (report->comparison && report_is_diff(report))
        put_diff(output, report);
    else if ((shape == SHAPE_CODE || shape == SHAPE_TREE) && report->row_count)
        put_ranking(output, report);
    else
        put_plain_layout(output, report);
    /* Whoever reads the pull request does not see stderr. */
    for (size_t i = 0; i < report->profile->warning_count; i++) {
        append(&output->text, "- Warning: ");
        put_code(output, report->profile->warnings[i], false);
        output_end_line(output);
    }
}

const struct format FORMAT_MARKDOWN = {
    .name = "markdown", .extension = ".md", .for_people = true, .write = write_markdown};
