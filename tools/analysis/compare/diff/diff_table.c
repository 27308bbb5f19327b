#include "tools/analysis/compare/diff/diff_table.h"

#include <math.h>

#include "core/base/array.h"
#include "tools/analysis/compare/amounts.h"
#include "tools/analysis/compare/measurements.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/report/ranges.h"

enum { GAP_COLUMNS = 2, INDENT_LEVELS = 16, FAIR_NAME_COLUMNS = 24 };

static struct number cell(const char *before, const char *text, const char *after)
{
    struct number number;
    snprintf(number.text, sizeof number.text, "%.1s%.28s%.1s", before, text, after);
    return number;
}

static struct diff_cells titles(const struct report *report)
{
    struct diff_cells cells = {
        .of = {{"base"}, {""}, {"change"}, {"%"}, {""}, {"calls"}, {"change"}, {"status"}}};
    cells.of[DIFF_TIME] = cell("", METRIC_NAMES[diff_leading_time(report)], "");
    cells.of[DIFF_NOISE] = cell("", report->comparison->has_noise ? "noise" : "", "");
    return cells;
}

static struct number change_cell(enum metric metric, struct change change)
{
    if (change.verdict == VERDICT_SAME)
        return cell("", "", "");
    return amounts_of_change(metric, change).difference;
}

struct diff_cells diff_cells_of(const struct comparison *comparison,
                                const struct comparison_row *subject, enum metric metric)
{
    struct change time = comparison_change(comparison, subject, metric);
    struct change calls = comparison_change(comparison, subject, METRIC_CALLS);
    enum row_status status = diff_status_of(subject, calls, time);
    bool is_base_bound =
        comparison_range(comparison, subject, FIGURE_LOWER_BOUND, SIDE_BASE).high > 0;
    bool is_bound = is_base_bound ||
                    comparison_range(comparison, subject, FIGURE_LOWER_BOUND, SIDE_NEW).high > 0;
    struct number none = {"-"}, empty = {""};
    return (struct diff_cells){
        .of[DIFF_BASE] = status == STATUS_OF_APPEARED
                             ? none
                             : amount_of_side(metric, time.base, time.base_range),
        .of[DIFF_TIME] =
            status == STATUS_OF_VANISHED ? none : amount_of_side(metric, time.now, time.now_range),
        .of[DIFF_CHANGE] = change_cell(metric, time),
        .of[DIFF_PERCENT] = time.verdict ? amounts_of_change(metric, time).percent : empty,
        .of[DIFF_NOISE] = isnan(time.noise) ? empty : amount_of(metric, time.noise),
        .of[DIFF_CALLS] = cell("", amount_of(METRIC_CALLS, calls.now).text, is_bound ? "+" : ""),
        .of[DIFF_CALLS_CHANGE] = is_bound ? cell("?", "", "") : change_cell(METRIC_CALLS, calls),
        .of[DIFF_STATUS] = cell("", ROW_STATUS_NAMES[status], ""),
        .base_calls = cell("", amount_of(METRIC_CALLS, calls.base).text, is_base_bound ? "+" : ""),
        .has_bounded_calls = is_bound,
        .is_change = status >= STATUS_OF_CHANGED,
    };
}

struct diff_cells diff_cells(const struct report *report, const struct row *row)
{
    const struct comparison *comparison = report->comparison;
    return row ? diff_cells_of(comparison, &comparison->rows[row->subject],
                               diff_leading_time(report))
               : titles(report);
}

static void put_total(struct buffer *out, const struct report *report, enum metric metric)
{
    struct change change = comparison_change(report->comparison, NULL, metric);
    struct number percent = amount_percent(change.now - change.base, change.base);
    append_format(out, "%s -> %s", amount_of_side(metric, change.base, change.base_range).text,
                  amount_of_side(metric, change.now, change.now_range).text);
    if (change.verdict && percent.text[0])
        append_format(out, " (%s%s)", percent.text,
                      change.verdict == VERDICT_NOISE ? ", within the noise" : "");
}

void diff_put_totals(struct buffer *out, const struct report *report)
{
    const struct comparison *comparison = report->comparison;
    const struct selection *selection = &report->selection;
    if (comparison->base_runs + comparison->new_runs > 2) {
        append_format(out,
                      "Per run, of %s old and %s new: ", number_count(comparison->base_runs).text,
                      number_count(comparison->new_runs).text);
    }
    append(out, "calls ");
    put_total(out, report, METRIC_CALLS);
    append_format(out, ", %s%s time ", selection->raw ? "raw" : "net",
                  selection->running ? " running" : "");
    put_total(out, report, METRIC_EXCLUSIVE);
}

void diff_put_counts(struct buffer *out, const struct report *report)
{
    static const struct {
        enum row_status status;
        const char *text;
    } PARTS[] = {
        {STATUS_OF_APPEARED, "appeared"},
        {STATUS_OF_VANISHED, "vanished"},
        {STATUS_OF_NOISE, "within the noise (~)"},
        {STATUS_OF_UNKNOWN, "unknown (?)"},
        {STATUS_OF_SAME, "the same"},
    };
    const size_t *counts = diff_status_counts(report);
    put_counted(out, counts[STATUS_OF_CHANGED], report->view->row_noun, report->view->rows_noun);
    append(out, " changed");
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (counts[PARTS[i].status])
            append_format(out, ", %s %s", number_count(counts[PARTS[i].status]).text,
                          PARTS[i].text);
    append(out, report->comparison->has_noise
                    ? "."
                    : ". Directories of repeated runs would tell noise from changes of time.");
}

/* Sets the width of each column, or 0 for a column that is left out. Returns their total width. */
static size_t measure(const struct report *report, size_t line_columns, size_t *widths)
{
    static const enum diff_column EXPENDABLE[] = {DIFF_BASE, DIFF_NOISE};
    struct diff_cells title = titles(report);
    for (size_t i = 0; i <= report->row_count; i++) {
        struct diff_cells cells = i ? diff_cells(report, &report->rows[i - 1]) : title;
        for (enum diff_column column = 0; column < DIFF_COLUMNS; column++)
            if (title.of[column].text[0] && strlen(cells.of[column].text) > widths[column])
                widths[column] = strlen(cells.of[column].text);
    }
    size_t used = 0;
    for (enum diff_column column = 0; column < DIFF_COLUMNS; column++)
        used += widths[column] ? widths[column] + GAP_COLUMNS : 0;
    for (size_t i = 0; i < COUNT_OF(EXPENDABLE); i++) {
        if (line_columns && used + FAIR_NAME_COLUMNS > line_columns && widths[EXPENDABLE[i]]) {
            used -= widths[EXPENDABLE[i]] + GAP_COLUMNS;
            widths[EXPENDABLE[i]] = 0;
        }
    }
    return used;
}

static void put_line(struct output *output, const struct report *report, const struct row *row,
                     const size_t *widths, size_t used_columns)
{
    struct buffer *out = &output->text;
    struct diff_cells cells = diff_cells(report, row);
    if (!cells.is_change)
        table_emphasize(output, row ? EMPHASIS_FAINT : EMPHASIS_STRONG);
    for (enum diff_column column = 0; column < DIFF_COLUMNS; column++)
        if (widths[column])
            append_format(out, "%*s%*s", (int)widths[column] * (column == DIFF_STATUS ? -1 : 1),
                          cells.of[column].text, GAP_COLUMNS, "");
    size_t start = out->bytes;
    append_repeated(out, "  ", row ? row->depth % INDENT_LEVELS : 0);
    if (row && row->depth >= INDENT_LEVELS)
        append_format(out, "[%u] ", row->depth + 1);
    table_put_name(output,
                   row ? report->comparison->rows[row->subject].label : report->view->row_noun,
                   used_columns + out->bytes - start);
    if (!cells.is_change)
        table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
}

static void write_table(struct report *report, struct output *output)
{
    if (report->selection.full_names)
        output->style.columns = 0;
    struct buffer line = {0};
    append(&line, "Against ");
    escape_for_terminal(&line, report->comparison->base_name);
    table_put_sentence(output, EMPHASIS_NONE, &line);
    diff_put_totals(&line, report);
    table_put_sentence(output, EMPHASIS_NONE, &line);

    size_t widths[DIFF_COLUMNS] = {0};
    size_t used_columns = measure(report, output->style.columns, widths);
    if (report->row_count) {
        output_end_line(output);
        put_line(output, report, NULL, widths, used_columns);
    }
    for (size_t i = 0; i < report->row_count && !output->error; i++)
        put_line(output, report, &report->rows[i], widths, used_columns);
    output_end_line(output);
    table_put_omissions(report, output, "");
    diff_put_counts(&line, report);
    table_put_sentence(output, EMPHASIS_NONE, &line);
    table_put_overhead(report, output);
}

const struct format FORMAT_DIFF_TABLE = {
    .name = "table", .extension = ".txt", .for_people = true, .write = write_table};
