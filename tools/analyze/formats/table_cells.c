#include "tools/analyze/formats/table_cells.h"

#include <stdio.h>

#include "tools/analyze/formats/numbers.h"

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
    };
    return TITLES[column];
}

enum column leading_column(const struct report *report)
{
    if (report->view->shape == SHAPE_EXECUTION)
        return COLUMN_TIME;
    return report->view->shape == SHAPE_TREE || report->selection.sort == SORT_INCLUSIVE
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
    snprintf(cell.suffix, sizeof cell.suffix, "%s%s", marks & MARK_LOWER_BOUND ? "+" : "",
             marks & MARK_UNTIMED ? "*" : "");
    return cell;
}

static unsigned uncertainty_mark(const struct report *report, const struct times *times)
{
    return !report->selection.raw && times_are_uncertain(times) ? MARK_UNCERTAIN : 0;
}

static struct cell time_cell(const struct report *report, const struct row *row,
                             const struct times *times, unsigned marks)
{
    bool never_timed = row->untimed_calls && row->untimed_calls == row->calls && !times->raw_ns;
    if (!report->has_clock || row->untraced || never_timed)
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
    if (!report->has_clock || row->calls == row->untimed_calls)
        return NO_VALUE;
    uint64_t mean_ns = row_mean_ns(row, selected_ns(&report->selection, &row->inclusive));
    return number_cell(number_duration(mean_ns), uncertainty_mark(report, &row->inclusive));
}

struct cell cell_of(const struct report *report, const struct row *row, enum column column)
{
    switch (column) {
    case COLUMN_EXCLUSIVE:
        return time_cell(report, row, &row->exclusive, 0);
    case COLUMN_INCLUSIVE:
    case COLUMN_TIME:
        return time_cell(report, row, &row->inclusive, row->open ? MARK_OPEN : 0);
    case COLUMN_SHARE:
        if (row->untraced)
            return NO_VALUE;
        return number_cell(
            number_share(leading_ns(report, row), leading_ns(report, &report->total)), 0);
    case COLUMN_WAITING:
        return duration_cell(row_waiting_ns(report, row));
    case COLUMN_CPU:
        return duration_cell(row->cpu_ns);
    case COLUMN_CALLS:
        return number_cell(number_count(row->calls), (row->lower_bound ? MARK_LOWER_BOUND : 0u) |
                                                         (row->untimed_calls ? MARK_UNTIMED : 0u));
    case COLUMN_MEAN:
        return mean_cell(report, row);
    default:
        return (struct cell){0};
    }
}

void put_legend(struct buffer *out, unsigned marks)
{
    static const struct {
        unsigned mark;
        const char *text;
    } LEGEND[] = {
        {MARK_UNCERTAIN, "~ lost in the correction's uncertainty"},
        {MARK_OPEN, "> still open at the end"},
        {MARK_UNTIMED, "* untimed calls: their time is the caller's"},
        {MARK_LOWER_BOUND, "+ lower bound: hooks were removed"},
    };
    const char *before = "";
    for (size_t i = 0; i < sizeof LEGEND / sizeof *LEGEND; i++) {
        if (marks & LEGEND[i].mark) {
            append_format(out, "%s%s", before, LEGEND[i].text);
            before = "   ";
        }
    }
}
