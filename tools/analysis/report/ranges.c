#include "tools/analysis/report/ranges.h"

#include <math.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/model/untimed_calls.h"

/* html/page/model/figure.js has the same rules for wide ranges and for ranking. */
enum {
    WIDE_PARTS = 3,     /* a range is wide if its low end is over a third below its high end */
    RANK_PARTS = 4,     /* a wide range ranks a quarter of the way from its low end to its figure */
    NOTABLE_PARTS = 20, /* untimed callees are notable if they may have a 20th of a time */
};

struct figure_range range_of_times(const struct times *times, const struct slowdown *slowdown)
{
    struct margins margins = margins_within(times->margins, times);
    if (slowdown)
        margins.below_ns =
            least(margins.below_ns + slowdown_waiting_ns(slowdown, times), times->net_ns);
    return (struct figure_range){times->net_ns - margins.below_ns, times->net_ns,
                                 times->net_ns + margins.above_ns};
}

/* The same for a row, some of whose calls may have ended where no hook saw it. */
static struct figure_range range_of_timed(const struct report *report, const struct row *row,
                                          enum which_time which, bool is_running)
{
    struct figure_range range =
        range_of_times(row_times(row, which), is_running ? NULL : &report->slowdown);
    struct doubt doubt = row->unseen[which];
    range.low_ns -= least(is_running ? doubt.below.running_ns : doubt.below.ns, range.low_ns);
    range.high_ns += is_running ? doubt.above.running_ns : doubt.above.ns;
    return range;
}

/* This is Wilson's interval for a share of all samples, two standard errors wide on each side. The
 * time whose samples are in doubt widens it further. */
struct figure_range range_of_samples(const struct report *report, uint64_t ns)
{
    double sample_ns = (double)report->profile->sample_ns,
           all_ns = (double)report->slowdown.all.net_ns;
    if (sample_ns == 0 || ns >= report->slowdown.all.net_ns)
        return (struct figure_range){ns, ns, ns};
    double scale = all_ns / (all_ns + 4 * sample_ns);
    double middle = scale * ((double)ns + 2 * sample_ns);
    double error =
        scale * 2 * sqrt(sample_ns * ((double)ns * (1 - (double)ns / all_ns) + sample_ns)) +
        (double)report->profile->doubt_ns;
    uint64_t high_ns = (uint64_t)fmin(middle + error, fmin(all_ns, 0x1p63));
    return (struct figure_range){least((uint64_t)fmax(middle - error, 0), ns), ns,
                                 high_ns > ns ? high_ns : ns};
}

uint64_t row_uncertainty_ns(const struct report *report, const struct row *row,
                            enum which_time which)
{
    uint64_t ns = row_times(row, which)->net_ns;
    struct figure_range range =
        row->sampled ? range_of_samples(report, ns) : range_of_timed(report, row, which, false);
    return ns - range.low_ns > range.high_ns - ns ? ns - range.low_ns : range.high_ns - ns;
}

struct figure_range row_shown_range(const struct report *report, const struct row *row,
                                    enum which_time which)
{
    if (row->sampled)
        return range_of_samples(report, row_times(row, which)->net_ns);
    struct figure_range range = range_of_timed(report, row, which, false);
    range.high_ns += least(row->untimed[which].ns, report->untimed.ns);
    return range;
}

struct figure_range row_range(const struct report *report, const struct row *row,
                              enum which_time which)
{
    struct figure_range range = row_shown_range(report, row, which);
    if (which == TIME_EXCLUSIVE && range.low_ns > row->exclusive.waiting_ns)
        range.low_ns -= least(row->untimed_callees_ns, range.low_ns - row->exclusive.waiting_ns);
    return range;
}

/* A raw time is exact. */
static struct figure_range selected_range(const struct selection *selection,
                                          const struct times *times, struct figure_range range)
{
    uint64_t ns = selected_ns(selection, times);
    if (selection->raw)
        return (struct figure_range){ns, ns, ns};
    return (struct figure_range){ns - least(range.ns - range.low_ns, ns), ns,
                                 ns + (range.high_ns - range.ns)};
}

struct figure_range row_selected_range(const struct report *report, const struct row *row,
                                       enum which_time which)
{
    if (row->sampled) {
        uint64_t ns = selected_ns(&report->selection, row_times(row, which));
        return ns ? range_of_samples(report, ns) : (struct figure_range){0};
    }
    struct untimed_bound untimed = untimed_bound_least(row->untimed[which], report->untimed);
    struct figure_range range = range_of_timed(report, row, which, report->selection.running);
    range.high_ns += report->selection.running ? untimed.running_ns : untimed.ns;
    return selected_range(&report->selection, row_times(row, which), range);
}

struct figure_range row_mean_range(const struct report *report, const struct row *row)
{
    struct figure_range all =
        selected_range(&report->selection, &row->inclusive,
                       range_of_timed(report, row, TIME_INCLUSIVE, report->selection.running));
    return (struct figure_range){row_mean_ns(row, all.low_ns), row_mean_ns(row, all.ns),
                                 row_mean_ns(row, all.high_ns)};
}

bool range_is_wide(struct figure_range range)
{
    return range.high_ns - range.low_ns > range.high_ns / WIDE_PARTS;
}

/* Hooks slow a program, so the truth tends to lie near the low end of a wide range. Ranking by that
 * end itself would put all ranges that start at 0 behind the smallest plain figure. */
uint64_t range_rank_ns(struct figure_range range)
{
    uint64_t below_ns = range.ns - range.low_ns;
    return range_is_wide(range) ? range.ns - below_ns / RANK_PARTS * (RANK_PARTS - 1) : range.ns;
}

bool row_holds_untimed_callees(const struct row *row)
{
    return !row_is_mostly_untimed(row) && row->exclusive.net_ns &&
           row->untimed_callees_ns > row->exclusive.net_ns / NOTABLE_PARTS;
}

bool row_is_mostly_untimed(const struct row *row)
{
    return row->untimed_calls > row->calls / 2;
}
