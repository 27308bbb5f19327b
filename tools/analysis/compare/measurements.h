/* Makes a comparison, and gives access to the figures of the single runs behind its rows. For
 * compare/ and request/, one thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_MEASUREMENTS_H
#define TOOLS_ANALYSIS_COMPARE_MEASUREMENTS_H

#include "tools/analysis/compare/comparison.h"
#include "tools/analysis/compare/run.h"

/* `all` has the runs of the baseline and then the new runs. If there are several new runs, one more
 * follows that is their sum. It is not measured, and only links the rows to the report's
 * profile. */
struct runs {
    struct run *all;
    size_t base_count, new_count;
    size_t linking; /* the index of the run that was made from the report's profile */
    uint32_t identity_count;
};

static inline enum figure figure_of_count(enum metric metric)
{
    return metric == METRIC_CALLS   ? FIGURE_CALLS
           : metric == METRIC_BYTES ? FIGURE_BYTES
                                    : FIGURE_ALLOCATIONS;
}

enum side { SIDE_BASE, SIDE_NEW };

struct run_summary {
    struct figures total;
    double load; /* the time spent preempted for each nanosecond of work */
};

struct measurements {
    const struct runs *runs;
    struct selection selection;
    /* For each row, the figures in each run of both sides, or NULL where a run lacks the row. */
    struct figures **cells;
    struct run_summary *summaries;
    struct observation *scratch;
    /* For each side, the time that its untimed functions have on the other side and lack on this
     * one. It may have moved to their callers. */
    double moved_ns[2];
    struct arena *arena;
};

/* The runs must have been through match_functions, and must outlive the comparison. They can serve
 * one comparison by function and one by path, but no more. Returns false without memory. Call
 * comparison_deinit either way. */
bool comparison_init(struct comparison *comparison, const struct runs *runs, bool by_path,
                     struct selection selection);
void comparison_deinit(struct comparison *comparison);

/* Fills in the summary of each run, and allocates the scratch space. Returns false without
 * memory. */
bool measurements_summarize(struct comparison *comparison);

/* Works like comparison_change for a caller that looks at only `rivals` rows. With fewer rows a
 * false alarm is less likely, so a smaller change counts as real. */
struct change comparison_change_among(const struct comparison *comparison,
                                      const struct comparison_row *row, enum metric metric,
                                      size_t rivals);

/* Returns a side's typical value, raw or net regardless of the selection. Returns NAN if it is
 * unknown. */
double comparison_value(const struct comparison *comparison, const struct comparison_row *row,
                        enum metric metric, enum side side, bool raw);

/* Returns the range of a side's typical inclusive or exclusive net time, as a report's fields give
 * it. Its ends are NAN if the side has no ranges. */
struct range comparison_bounds(const struct comparison *comparison,
                               const struct comparison_row *row, enum metric metric,
                               enum side side);

/* The least and the greatest value of a figure in the runs of one side. Runs that lack the figure
 * do not count. */
struct range comparison_range(const struct comparison *comparison, const struct comparison_row *row,
                              enum figure figure, enum side side);

#endif
