#include "tools/analysis/output/tables/table_cells.h"

#include <stdio.h>

#include "tools/analysis/output/base/numbers.h"

static const struct cell NO_VALUE = {.text = "-"};

const char *column_title(enum column column)
{
    static const char *const TITLES[COLUMN_COUNT] = {
        [COLUMN_EXCLUSIVE] = "exclusive",
        [COLUMN_INCLUSIVE] = "inclusive",
        [COLUMN_TIME] = "time",
        [COLUMN_SHARE] = "share",
        [COLUMN_BAR] = "",
        [COLUMN_WAITING] = "waiting",
        [COLUMN_CPU] = "CPU",
        [COLUMN_CALLS] = "calls",
        [COLUMN_MEAN] = "mean",
        [COLUMN_OUTERMOST] = "outermost",
    };
    return column >= COLUMN_MIN ? PERCENTILES[column - COLUMN_MIN].name : TITLES[column];
}

enum column leading_column(const struct report *report)
{
    enum view_shape shape = report->view->shape;
    if (shape == SHAPE_EXECUTION || shape == SHAPE_LABELS)
        return COLUMN_TIME;
    return shape == SHAPE_TREE || shape == SHAPE_NEIGHBOURS ||
                   report->selection.sort == SORT_INCLUSIVE
               ? COLUMN_INCLUSIVE
               : COLUMN_EXCLUSIVE;
}

static uint64_t leading_ns(const struct report *report, const struct row *row)
{
    bool exclusive = leading_column(report) == COLUMN_EXCLUSIVE;
    return selected_ns(&report->selection, exclusive ? &row->exclusive : &row->inclusive);
}

double row_share(const struct report *report, const struct row *row)
{
    uint64_t ns = leading_ns(report, row), total_ns = leading_ns(report, &report->total);
    if (ns >= total_ns)
        return total_ns ? 1 : 0;
    return (double)ns / (double)total_ns;
}

static struct cell number_cell(struct number number, unsigned marks)
{
    struct cell cell = {.marks = marks};
    snprintf(cell.text, sizeof cell.text, "%s%s%s", marks & MARK_OPEN ? ">" : "",
             marks & MARK_UNCERTAIN ? "~" : "", number.text);
    snprintf(cell.suffix, sizeof cell.suffix, "%s%s%s", marks & MARK_LOWER_BOUND ? "+" : "",
             marks & MARK_UNTIMED       ? "*"
             : marks & MARK_NO_DURATION ? "?"
                                        : "",
             marks & MARK_RECURSIVE ? "^" : "");
    return cell;
}

static unsigned uncertainty_mark(const struct report *report, const struct times *times)
{
    return !report->selection.raw && times_are_uncertain(times) ? MARK_UNCERTAIN : 0;
}

static uint64_t recursive_calls(const struct report *report, const struct row *row)
{
    return report->view->shape == SHAPE_NEIGHBOURS ? row->marked_calls : 0;
}

/* Whether the row has only recursive calls, so that all of its time is counted in other rows. */
static bool is_recursive_only(const struct report *report, const struct row *row,
                              const struct times *times)
{
    return recursive_calls(report, row) && !times->raw_ns;
}

static struct cell time_cell(const struct report *report, const struct row *row,
                             const struct times *times, unsigned marks)
{
    bool never_timed = row->untimed_calls && row->untimed_calls == row->calls && !times->raw_ns;
    if (!report->has_clock || row->untraced || never_timed || is_recursive_only(report, row, times))
        return NO_VALUE;
    return number_cell(number_duration(selected_ns(&report->selection, times)),
                       marks | uncertainty_mark(report, times));
}

static struct cell duration_cell(uint64_t ns)
{
    return ns ? number_cell(number_duration(ns), 0) : NO_VALUE;
}

static struct cell mean_cell(const struct report *report, const struct row *row)
{
    if (!report->has_clock || row->sampled || row->calls == row->untimed_calls ||
        is_recursive_only(report, row, &row->inclusive))
        return NO_VALUE;
    uint64_t mean_ns = row_mean_ns(row, selected_ns(&report->selection, &row->inclusive));
    return number_cell(number_duration(mean_ns), uncertainty_mark(report, &row->inclusive));
}

static struct cell calls_cell(const struct report *report, const struct row *row)
{
    if (row->sampled)
        return NO_VALUE;
    return number_cell(number_count(row->calls),
                       (row->lower_bound ? MARK_LOWER_BOUND : 0u) |
                           (row->untimed_calls ? MARK_UNTIMED : 0u) |
                           (recursive_calls(report, row) || row->leads_back ? MARK_RECURSIVE : 0u));
}

/* If some calls have no duration, only the maximum is marked. Such a call is often a long one, so
 * the maximum is the figure most likely to be wrong. */
static struct cell percentile_cell(const struct report *report, const struct row *row, size_t index)
{
    bool marked = index == PERCENTILE_COUNT - 1 && row_calls_without_duration(report, row);
    bool known = row->durations && report->has_clock;
    return number_cell(known ? number_duration(row_percentile_ns(row, index))
                             : (struct number){"-"},
                       marked ? MARK_NO_DURATION : 0);
}

struct cell cell_of(const struct report *report, const struct row *row, enum column column)
{
    if (column >= COLUMN_MIN)
        return percentile_cell(report, row, column - COLUMN_MIN);
    switch (column) {
    case COLUMN_EXCLUSIVE:
        return time_cell(report, row, &row->exclusive, 0);
    case COLUMN_INCLUSIVE:
    case COLUMN_TIME:
        return time_cell(report, row, &row->inclusive, row->open ? MARK_OPEN : 0);
    case COLUMN_SHARE:
        if (row->untraced || is_recursive_only(report, row, &row->inclusive))
            return NO_VALUE;
        return number_cell(
            number_share(leading_ns(report, row), leading_ns(report, &report->total)), 0);
    case COLUMN_WAITING:
        return duration_cell(row_waiting_ns(report, row));
    case COLUMN_CPU:
        return duration_cell(row->cpu_ns);
    case COLUMN_CALLS:
        return calls_cell(report, row);
    case COLUMN_OUTERMOST:
        return number_cell(number_count(row->marked_calls), 0);
    case COLUMN_MEAN:
        return mean_cell(report, row);
    default:
        return (struct cell){0};
    }
}

const char *mark_legend(unsigned mark)
{
    switch (mark) {
    case MARK_UNCERTAIN:
        return "~ lost in the correction's uncertainty";
    case MARK_OPEN:
        return "> still open at the end";
    case MARK_UNTIMED:
        return "* untimed calls: their time is the caller's";
    case MARK_LOWER_BOUND:
        return "+ lower bound: hooks were removed";
    case MARK_NO_DURATION:
        return "? some calls have no duration: untimed, or not recorded whole";
    default:
        return "^ recursion: time that other rows have is not counted again";
    }
}
