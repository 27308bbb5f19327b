/* Writes the result of a gate and the table of a diff in Markdown, for a pull request. */
#include "tools/analysis/compare/diff/diff_table.h"
#include "tools/analysis/compare/gate.h"
#include "tools/analysis/output/tables/markdown.h"

/* A comment on GitHub holds only 65,536 characters. */
enum { SHOWN_FINDINGS = 50 };

static void put_finding(struct output *output, const struct finding *finding)
{
    struct buffer *out = &output->text;
    append(out, finding->kind == FINDING_NOTE ? "- Note: " : "- ");
    if (finding->rule) {
        markdown_put_code(output, finding->rule, false);
        append(out, finding->kind == FINDING_BREACH ? " is breached by " : ": ");
    }
    if (finding->subject) {
        markdown_put_code(output, finding->subject, false);
        append(out, ": ");
    }
    /* A sentence without a subject may contain the name of a file or a pattern, so it is written as
     * code. */
    if (finding->subject)
        markdown_put_prose(out, finding->text);
    else
        markdown_put_code(output, finding->text, false);
    output_end_line(output);
}

static void put_gate(struct output *output, const struct gate *gate)
{
    static const char *const RESULTS[] = {"passed", "failed", "could not decide"};
    struct buffer *out = &output->text;
    append_format(out, "### The performance gate %s\n\nRules: ", RESULTS[gate->result]);
    for (size_t i = 0; i < gate->rule_count; i++) {
        append(out, i ? ", " : "");
        markdown_put_code(output, gate->rules[i].text, false);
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
            markdown_put_cell(out, cells.of[column].text);
            count++;
        }
    }
    return count;
}

static void put_diff(struct output *output, const struct report *report)
{
    struct buffer text = {0}, *out = &output->text;
    append(out, "Against ");
    markdown_put_code(output, report->comparison->base_name, false);
    append(out, ". ");
    diff_put_totals(&text, report);
    markdown_put_paragraph(output, &text);
    if (report->row_count)
        markdown_end_titles(output, report->view->row_noun, put_diff_cells(out, report, NULL) - 1,
                            2);
    for (const struct row *row = report->rows; row < report->rows + report->row_count; row++) {
        put_diff_cells(out, report, row);
        markdown_end_row(output, report->comparison->rows[row->subject].label, row->depth);
    }
    markdown_end_table(output, report);
    diff_put_counts(&text, report);
    markdown_put_paragraph(output, &text);
    markdown_put_overhead(output, report);
}

static void write_comparison(struct report *report, struct output *output)
{
    if (report->comparison->gate)
        put_gate(output, report->comparison->gate);
    if (report_is_diff(report)) {
        put_diff(output, report);
        markdown_put_warnings(output, report);
    } else {
        FORMAT_MARKDOWN.write(report, output);
    }
}

const struct format FORMAT_DIFF_MARKDOWN = {
    .name = "markdown", .extension = ".md", .for_people = true, .write = write_comparison};
