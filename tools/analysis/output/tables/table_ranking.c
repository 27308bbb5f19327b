/* The table of ranked rows and of trees. The numbers are on the left, and the name takes the rest
 * of the line. */
#include <inttypes.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/array.h"
#include "core/base/path.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/output/tables/table_cells.h"
#include "tools/analysis/report/execution.h"

enum {
    GAP_COLUMNS = 2,
    WIDE_BAR_COLUMNS = 10,
    NARROW_BAR_COLUMNS = 5,
    GOOD_NAME_COLUMNS = 40, /* the bar is narrowed if names would get less room than this */
    FAIR_NAME_COLUMNS = 28, /* with less room than this, the mean is left out */
    POOR_NAME_COLUMNS = 16, /* with less room than this, the bar is left out */
    MAX_INDENT_COLUMNS = 60,
    NOTABLE_WAITING_SHARE = 50, /* waiting gets a column if it is a 50th of the time */
    NOTABLE_WAITING_NS = 100000000,
};

struct layout {
    enum column order[COLUMN_COUNT];
    size_t count;
    size_t widths[COLUMN_COUNT]; /* 0 for a column that has no room */
    size_t suffix_widths[COLUMN_COUNT];
    size_t name_columns; /* the width of the longest name */
    uint32_t max_depth;
    uint32_t indent_step, indent_levels;
    unsigned marks;
};

static const char *label_of(struct report *report, const struct row *row, struct buffer *scratch)
{
    if (!report->view->put_label)
        return display_name(&report->display_names, row->function);
    scratch->bytes = 0;
    report->view->put_label(report, row, scratch);
    return terminated(scratch);
}

static bool waiting_matters(const struct report *report)
{
    const struct times *total = &report->total.inclusive;
    return report->selection.sort == SORT_WAITING ||
           total->waiting_ns > total->net_ns / NOTABLE_WAITING_SHARE;
}

/* Whether most of the time is waiting. Idle threads then lead the table, and hide the busy code
 * that a newcomer is looking for. */
static bool waiting_hides_work(const struct report *report)
{
    const struct selection *selection = &report->selection;
    const struct times *total = &report->total.inclusive;
    return !selection->running && !selection->percentiles &&
           (selection->sort == SORT_EXCLUSIVE || selection->sort == SORT_INCLUSIVE) &&
           total->waiting_ns >= NOTABLE_WAITING_NS && total->waiting_ns > total->net_ns / 2;
}

/* Whether an optional column is shown. Percentiles replace all of them, except the one that the
 * rows are sorted by. */
static bool shows(const struct report *report, enum sort_key key)
{
    return !report->selection.percentiles || report->selection.sort == key;
}

static bool any_row_counted(const struct report *report)
{
    for (size_t i = 0; i < report->row_count; i++)
        if (!ROW_AT(report, i)->sampled)
            return true;
    return false;
}

static void choose_columns(struct layout *layout, const struct report *report)
{
    enum view_shape shape = report->view->shape;
    enum column leading = leading_column(report), *next = layout->order;
    bool counted = any_row_counted(report), percentiles = report->selection.percentiles;
    *next++ = leading;
    *next++ = COLUMN_SHARE;
    if (!percentiles)
        *next++ = COLUMN_BAR;
    if (leading == COLUMN_EXCLUSIVE && shows(report, SORT_INCLUSIVE))
        *next++ = COLUMN_INCLUSIVE;
    if (leading == COLUMN_INCLUSIVE && shows(report, SORT_EXCLUSIVE))
        *next++ = COLUMN_EXCLUSIVE;
    if (waiting_matters(report) && shows(report, SORT_WAITING)) {
        *next++ = COLUMN_WAITING;
        if (report_is_much_preempted(report))
            *next++ = COLUMN_PREEMPTED;
    }
    if (shape == SHAPE_EXECUTION)
        *next++ = COLUMN_CPU;
    if (counted && !(shape == SHAPE_LABELS && percentiles))
        *next++ = COLUMN_CALLS;
    if (counted && shape == SHAPE_LABELS)
        *next++ = COLUMN_OUTERMOST;
    if (counted && leading != COLUMN_TIME && shows(report, SORT_MEAN))
        *next++ = COLUMN_MEAN;
    for (enum column column = COLUMN_MIN; percentiles && column < COLUMN_COUNT; column++)
        *next++ = column;
    layout->count = (size_t)(next - layout->order);
}

static void measure(struct layout *layout, struct report *report, struct buffer *scratch)
{
    for (size_t i = 0; i < layout->count; i++)
        layout->widths[layout->order[i]] = strlen(column_title(layout->order[i]));
    layout->widths[COLUMN_BAR] = report->selection.percentiles ? 0 : WIDE_BAR_COLUMNS;
    for (size_t index = 0; index < report->row_count; index++) {
        const struct row *row = ROW_AT(report, index);
        for (size_t i = 0; i < layout->count; i++) {
            enum column column = layout->order[i];
            struct cell cell = cell_of(report, row, column);
            layout->widths[column] = greatest(layout->widths[column], strlen(cell.text));
            layout->suffix_widths[column] =
                greatest(layout->suffix_widths[column], strlen(cell.suffix));
            layout->marks |= cell.marks;
        }
        size_t name_columns = text_columns(label_of(report, row, scratch)) + 2 * (size_t)row->depth;
        layout->name_columns = greatest(layout->name_columns, name_columns);
        layout->max_depth = (uint32_t)greatest(layout->max_depth, row->depth);
    }
}

/* The bar sits close to the share that it shows. */
static size_t gap_after(const struct layout *layout, enum column column)
{
    return column == COLUMN_SHARE && layout->widths[COLUMN_BAR] ? 1 : GAP_COLUMNS;
}

static size_t number_columns(const struct layout *layout)
{
    size_t columns = 0;
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        if (layout->widths[column])
            columns +=
                layout->widths[column] + layout->suffix_widths[column] + gap_after(layout, column);
    return columns;
}

static bool leaves_names(const struct layout *layout, size_t line_columns, size_t name_columns)
{
    return !line_columns ||
           number_columns(layout) + least(layout->name_columns, name_columns) <= line_columns;
}

/* Makes room for names. It drops the share first, and then the least useful percentiles, but never
 * the one that the rows are sorted by. */
static void fit_percentiles(struct layout *layout, const struct report *report, size_t line_columns)
{
    static const enum sort_key SPARE[] = {SORT_MIN, SORT_P90};
    if (!leaves_names(layout, line_columns, FAIR_NAME_COLUMNS))
        layout->widths[COLUMN_SHARE] = 0;
    for (size_t i = 0; i < COUNT_OF(SPARE); i++)
        if (!leaves_names(layout, line_columns, LEAST_NAME_COLUMNS) &&
            report->selection.sort != SPARE[i])
            layout->widths[COLUMN_MIN + (SPARE[i] - SORT_MIN)] = 0;
}

static void fit(struct layout *layout, const struct report *report, size_t line_columns)
{
    if (!leaves_names(layout, line_columns, GOOD_NAME_COLUMNS))
        layout->widths[COLUMN_BAR] = least(layout->widths[COLUMN_BAR], NARROW_BAR_COLUMNS);
    size_t wanted = report->view->shape == SHAPE_TREE ? GOOD_NAME_COLUMNS : FAIR_NAME_COLUMNS;
    if (!leaves_names(layout, line_columns, wanted) && report->selection.sort != SORT_MEAN)
        layout->widths[COLUMN_MEAN] = 0;
    if (!leaves_names(layout, line_columns, POOR_NAME_COLUMNS))
        layout->widths[COLUMN_BAR] = 0;
    if (report->selection.percentiles)
        fit_percentiles(layout, report, line_columns);

    size_t indent_columns = MAX_INDENT_COLUMNS;
    if (!leaves_names(layout, line_columns, SIZE_MAX / 2)) {
        size_t room = less(line_columns, number_columns(layout));
        indent_columns = least(indent_columns, greatest(room / 3, 4));
    }
    layout->indent_step = 2 * (size_t)layout->max_depth <= indent_columns ? 2 : 1;
    layout->indent_levels = (uint32_t)indent_columns / layout->indent_step + 1;
}

/* The bar is solid up to the least share, and shaded from there up to the most. */
static void put_bar(struct output *output, struct shares shares, size_t columns)
{
    static const char *const EIGHTHS[] = {"",       "\u258f", "\u258e", "\u258d", "\u258c",
                                          "\u258b", "\u258a", "\u2589", "\u2588"};
    size_t reached = (size_t)(shares.high * (double)columns + 0.5);
    bool is_shaded = reached > (size_t)(shares.low * (double)columns + 0.5);
    size_t steps = output->style.unicode && !is_shaded ? 8 : 1;
    size_t filled = (size_t)(shares.low * (double)(columns * steps) + 0.5);
    size_t used = (filled + steps - 1) / steps;
    table_emphasize(output, EMPHASIS_BAR);
    append_repeated(&output->text, output->style.unicode ? EIGHTHS[8] : "#", filled / steps);
    append(&output->text, EIGHTHS[filled % steps]);
    append_repeated(&output->text, output->style.unicode ? "\u2591" : ".",
                    is_shaded ? reached - used : 0);
    table_emphasize(output, EMPHASIS_NONE);
    append_repeated(&output->text, " ", columns - greatest(used, reached));
}

/* Writes the titles if `row` is NULL. */
static void put_numbers(struct output *output, const struct layout *layout,
                        const struct report *report, const struct row *row)
{
    for (size_t i = 0; i < layout->count; i++) {
        enum column column = layout->order[i];
        if (!layout->widths[column])
            continue;
        struct cell cell = row ? cell_of(report, row, column) : (struct cell){0};
        if (row && column == COLUMN_BAR)
            put_bar(output, row_shares(report, row), layout->widths[column]);
        else
            append_format(&output->text, "%*s%-*s", (int)layout->widths[column],
                          row ? cell.text : column_title(column),
                          (int)layout->suffix_widths[column], cell.suffix);
        append_repeated(&output->text, " ", gap_after(layout, column));
    }
}

/* When indentation runs out of room, it starts again at the left, and the row shows its level as a
 * number. That keeps a line short however deep the path is. Returns how many columns it has
 * written. */
static size_t put_indent(struct output *output, const struct layout *layout, uint32_t depth)
{
    size_t start = output->text.bytes;
    append_repeated(&output->text, " ", depth % layout->indent_levels * layout->indent_step);
    if (depth >= layout->indent_levels)
        append_format(&output->text, "[%" PRIu32 "] ", depth + 1);
    return output->text.bytes - start;
}

static void put_calls(struct buffer *out, struct report *report)
{
    const struct row *total = &report->total;
    if (total->sampled) {
        append(out, "estimated from samples");
    } else {
        append(out, total->lower_bound ? "at least " : "");
        put_counted(out, total->calls, "call", "calls");
    }
    if (report->view->shape != SHAPE_NEIGHBOURS)
        return;
    append(out, " of ");
    table_put_named(report, out);
}

static struct number total_text(const struct report *report, enum which_time which)
{
    return number_of_range(row_selected_range(report, &report->total, which));
}

static void put_summary(struct output *output, struct report *report)
{
    const struct profile *profile = report->profile;
    const struct selection *selection = &report->selection;
    struct buffer line = {0}, *out = &line;
    const char *program = path_base_name(profile->processes[0].program);
    if (profile->process_count > 1)
        put_counted(out, profile->process_count, "process", "processes");
    else
        escape_for_terminal(out, program[0] ? program : profile->processes[0].file);
    append(out, ": ");
    put_calls(out, report);
    if (report->has_clock && report->total.sampled) {
        append_format(out, ", %s of %s time", total_text(report, TIME_INCLUSIVE).text,
                      selection->running ? "running" : "wall");
    } else if (report->has_clock && report->view->needs_cursor) {
        append_format(out, " in %s raw", total_text(report, TIME_INCLUSIVE).text);
    } else if (report->has_clock) {
        struct report other = *report;
        other.selection.raw = !selection->raw;
        append_format(out, " in %s %s%s (%s %s)", total_text(report, TIME_INCLUSIVE).text,
                      selection->raw ? "raw" : "net", selection->running ? " running time" : "",
                      total_text(&other, TIME_INCLUSIVE).text, selection->raw ? "net" : "raw");
    }
    uint64_t threads = count_threads(profile, 0, profile->thread_count);
    if (report->view->shape == SHAPE_NEIGHBOURS && report->has_clock)
        append_format(out, ", %s of it exclusive", total_text(report, TIME_EXCLUSIVE).text);
    else if (threads > 1)
        append_format(out, ", %s threads", number_count(threads).text);
    table_put_sentence(output, EMPHASIS_NONE, &line);
}

static void put_legend(struct output *output, const struct report *report, unsigned marks)
{
    struct buffer legend = {0};
    for (unsigned mark = 1; mark <= marks; mark <<= 1)
        if (marks & mark)
            append_format(&legend, "%s%s", legend.bytes ? "   " : "", mark_legend(report, mark));
    table_put_sentence(output, EMPHASIS_FAINT, &legend);
}

static void put_footer(struct output *output, const struct report *report, unsigned marks)
{
    unsigned stand_ins = 0;
    for (size_t i = 0; i < report->row_count; i++)
        stand_ins |= stand_in_bit(report, ROW_AT(report, i)->function);
    bool percentiles = report->selection.percentiles && report->row_count;
    bool waiting = waiting_hides_work(report);
    if (marks || stand_ins || percentiles || waiting || report->cut_rows || report->filtered_rows ||
        report->overhead_warning)
        output_end_line(output);
    table_put_omissions(report, output, "");
    if (percentiles)
        table_put_note(output, report->view->shape == SHAPE_LABELS
                                   ? "Percentiles are raw inclusive times of the outermost calls; "
                                     "--focus chooses those."
                                   : "Percentiles are raw inclusive times of single calls.");
    if (waiting)
        table_put_note(output, "Most of this time is waiting; --running leaves that out.");
    if (marks)
        put_legend(output, report, marks);
    table_explain_stand_ins(output, stand_ins);
}

void table_write_ranking(struct report *report, struct output *output)
{
    struct layout layout = {0};
    struct buffer scratch = {0};
    choose_columns(&layout, report);
    measure(&layout, report, &scratch);
    fit(&layout, report, output->style.columns);

    put_summary(output, report);
    if (report->row_count) {
        output_end_line(output);
        table_emphasize(output, EMPHASIS_STRONG);
        put_numbers(output, &layout, report, NULL);
        append(&output->text, report->view->row_noun);
        table_emphasize(output, EMPHASIS_NONE);
        output_end_line(output);
    }
    for (size_t i = 0; i < report->row_count && !output->error; i++) {
        const struct row *row = ROW_AT(report, i);
        put_numbers(output, &layout, report, row);
        size_t used_columns = number_columns(&layout) + put_indent(output, &layout, row->depth);
        table_put_name(output, label_of(report, row, &scratch), used_columns);
        output_end_line(output);
    }
    put_footer(output, report, layout.marks);
    output_release(output, &scratch);
}
