/* The range in which the untraced program's time lies, and what tables and rankings make of it. */
#ifndef TOOLS_ANALYSIS_REPORT_RANGES_H
#define TOOLS_ANALYSIS_REPORT_RANGES_H

#include "tools/analysis/report/report.h"

/* A time as it was measured, and the two ends of its range. */
struct figure_range {
    uint64_t low_ns, ns, high_ns;
};

enum which_time { TIME_EXCLUSIVE, TIME_INCLUSIVE };

static inline const struct times *row_times(const struct row *row, enum which_time which)
{
    return which == TIME_EXCLUSIVE ? &row->exclusive : &row->inclusive;
}

/* The range of the net time of the calls that were timed, with their untimed callees. Without
 * a slowdown, the waiting is taken as it is. */
struct figure_range range_of_times(const struct times *times, const struct slowdown *slowdown);

/* The range in which a time lies that was estimated from samples, 19 times in 20. */
struct figure_range range_of_samples(const struct report *report, uint64_t ns);

/* The greater distance from a row's net time to an end of whichever of the two ranges it has. */
uint64_t row_uncertainty_ns(const struct report *report, const struct row *row,
                            enum which_time which);

/* The range of a row's net time, wherever the time of untimed calls belongs. */
struct figure_range row_range(const struct report *report, const struct row *row,
                              enum which_time which);

/* The range that tables show. It leaves the time of untimed callees in an exclusive time. */
struct figure_range row_shown_range(const struct report *report, const struct row *row,
                                    enum which_time which);

/* The range that tables show for the selected time. */
struct figure_range row_selected_range(const struct report *report, const struct row *row,
                                       enum which_time which);

/* The range that tables show for the selected mean of the calls that were timed. */
struct figure_range row_mean_range(const struct report *report, const struct row *row);

/* Whether a single figure would mislead. */
bool range_is_wide(struct figure_range range);

/* The figure to rank by. It lies within the range, so a row never comes before one that is surely
 * larger. */
uint64_t range_rank_ns(struct figure_range range);

/* Whether untimed callees may have taken a notable part of the row's exclusive time. */
bool row_holds_untimed_callees(const struct row *row);

bool row_is_mostly_untimed(const struct row *row);

#endif
