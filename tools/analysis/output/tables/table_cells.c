#include "tools/analysis/output/tables/table_cells.h"

#include <math.h>
#include <stdio.h>

static const struct cell NO_VALUE = {.text = "-"};
static const double SHARE_STEP = 0.001; /* the last digit of a share */

const char *column_title(enum column column)
{
    static const char *const TITLES[COLUMN_COUNT] = {
        [COLUMN_EXCLUSIVE] = "exclusive",
        [COLUMN_INCLUSIVE] = "inclusive",
        [COLUMN_TIME] = "time",
        [COLUMN_SHARE] = "share",
        [COLUMN_BAR] = "",
        [COLUMN_WAITING] = "waiting",
        [COLUMN_PREEMPTED] = "preempted",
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

static struct figure_range leading_range(const struct report *report, const struct row *row)
{
    bool exclusive = leading_column(report) == COLUMN_EXCLUSIVE;
    return row_selected_range(report, row, exclusive ? TIME_EXCLUSIVE : TIME_INCLUSIVE);
}

/* Whether most of what the row may have taken is in the shares of its callers. */
static bool shares_with_callers(const struct report *report, const struct row *row)
{
    struct figure_range range = leading_range(report, row);
    return row_is_mostly_untimed(row) && range.high_ns - range.ns > range.ns;
}

static double part_of(double ns, double rest_ns)
{
    return ns > 0 ? ns / (ns + fmax(rest_ns, 0)) : 0;
}

/* A share is least when the row is at the low end of its range, and the rest at its high end. */
struct shares row_shares(const struct report *report, const struct row *row)
{
    struct figure_range own = leading_range(report, row),
                        all = leading_range(report, &report->total);
    if (!all.ns || shares_with_callers(report, row))
        return (struct shares){0, 0};
    double rest_ns = (double)all.ns - (double)own.ns, share = part_of((double)own.ns, rest_ns);
    struct shares shares = {
        part_of((double)own.low_ns, fmax((double)all.high_ns - (double)own.high_ns, rest_ns)),
        part_of((double)own.high_ns, fmin((double)all.low_ns - (double)own.low_ns, rest_ns))};
    bool is_wide =
        (range_is_wide(own) || range_is_wide(all)) && shares.high - shares.low >= SHARE_STEP;
    return is_wide ? shares : (struct shares){share, share};
}

struct number number_of_range(struct figure_range range)
{
    return range_is_wide(range) ? number_duration_range(range.low_ns, range.high_ns)
                                : number_duration(range.ns);
}

static struct cell number_cell(struct number number, unsigned marks)
{
    struct cell cell = {.marks = marks};
    snprintf(cell.text, sizeof cell.text, "%s%s", marks & MARK_OPEN ? ">" : "", number.text);
    snprintf(cell.suffix, sizeof cell.suffix, "%s%s%s", marks & MARK_LOWER_BOUND ? "+" : "",
             marks & MARK_UNTIMED           ? "*"
             : marks & MARK_NO_DURATION     ? "?"
             : marks & MARK_UNTIMED_CALLEES ? "'"
                                            : "",
             marks & MARK_RECURSIVE ? "^" : "");
    return cell;
}

static struct cell range_cell(struct figure_range range, unsigned marks)
{
    return number_cell(number_of_range(range), marks | (range_is_wide(range) ? MARK_RANGE : 0));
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

static bool has_only_cpu_time(const struct row *row)
{
    return row->untraced && !row->inclusive.raw_ns;
}

static struct cell time_cell(const struct report *report, const struct row *row,
                             enum which_time which, unsigned marks)
{
    const struct times *times = row_times(row, which);
    struct figure_range range = row_selected_range(report, row, which);
    bool never_timed = row->untimed_calls && row->untimed_calls == row->calls && !times->raw_ns;
    if (!report->has_clock || has_only_cpu_time(row) || (never_timed && !range.high_ns) ||
        is_recursive_only(report, row, times))
        return NO_VALUE;
    return range_cell(range, marks);
}

static struct cell share_cell(const struct report *report, const struct row *row)
{
    if (has_only_cpu_time(row) || is_recursive_only(report, row, &row->inclusive) ||
        shares_with_callers(report, row))
        return NO_VALUE;
    struct shares shares = row_shares(report, row);
    if (shares.low < shares.high)
        return number_cell(number_share_range(shares.low, shares.high), MARK_RANGE);
    return number_cell(
        number_share(leading_range(report, row).ns, leading_range(report, &report->total).ns), 0);
}

static struct cell duration_cell(uint64_t ns)
{
    return ns ? number_cell(number_duration(ns), 0) : NO_VALUE;
}

static struct cell mean_cell(const struct report *report, const struct row *row)
{
    if (!report->has_clock || row->sampled || !row->calls || row_is_mostly_untimed(row) ||
        is_recursive_only(report, row, &row->inclusive))
        return NO_VALUE;
    return range_cell(row_mean_range(report, row), 0);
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
        return time_cell(report, row, TIME_EXCLUSIVE,
                         row_holds_untimed_callees(row) ? MARK_UNTIMED_CALLEES : 0);
    case COLUMN_INCLUSIVE:
    case COLUMN_TIME:
        return time_cell(report, row, TIME_INCLUSIVE, row->open ? MARK_OPEN : 0);
    case COLUMN_SHARE:
        return share_cell(report, row);
    case COLUMN_WAITING:
        return duration_cell(row_waiting(report, row)->waiting_ns);
    case COLUMN_PREEMPTED:
        if (!times_have_wait_kinds(row_waiting(report, row)))
            return NO_VALUE;
        return duration_cell(row_waiting(report, row)->waiting_parts.preempted);
    case COLUMN_CPU:
        return duration_cell(row->cpu_ns);
    case COLUMN_CALLS:
        return calls_cell(report, row);
    case COLUMN_OUTERMOST:
        return number_cell(number_count(row->marked_calls),
                           row->lower_bound ? MARK_LOWER_BOUND : 0);
    case COLUMN_MEAN:
        return mean_cell(report, row);
    default:
        return (struct cell){0};
    }
}

const char *mark_legend(const struct report *report, unsigned mark)
{
    switch (mark) {
    case MARK_RANGE:
        return report->total.sampled
                   ? "1-9 few samples: the time lies in this range, 19 times in 20"
                   : "1-9 the untraced time lies in this range";
    case MARK_UNTIMED_CALLEES:
        return "' with its untimed callees";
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
