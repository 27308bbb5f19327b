/* The figures behind a comparison's rows, run by run, and how a comparison is made. For compare/
 * and the command line, one thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_MEASUREMENTS_H
#define TOOLS_ANALYSIS_COMPARE_MEASUREMENTS_H

#include "tools/analysis/compare/comparison.h"
#include "tools/analysis/compare/run.h"

/* The baseline's runs, then the new ones, then perhaps one that only links rows to a profile. */
struct runs {
    struct run *all;
    size_t base_count, new_count;
    size_t linking; /* the run whose profile the report has */
    uint32_t identity_count;
};

struct run_summary {
    struct figures total;
    double
        load; /* time off the processor for each nanosecond on it, where the code did not block */
};

struct measurements {
    const struct runs *runs;
    struct selection selection;
    /* For each row, one for each run of both sides. NULL where the run lacks the row. */
    struct figures **cells;
    struct run_summary *summaries;
    struct observation *scratch;
    struct arena *arena;
};

/* The runs must be matched, must outlive the comparison, and serve only one of each kind. False
 * without memory. Either way the comparison needs comparison_deinit. */
bool comparison_init(struct comparison *comparison, const struct runs *runs, bool by_path,
                     struct selection selection);
void comparison_deinit(struct comparison *comparison);

/* Fills in the summaries and the scratch space. False without memory. */
bool measurements_summarize(struct comparison *comparison);

/* As comparison_change, when only so many rows are looked at, which makes chance less likely. */
struct change comparison_change_among(const struct comparison *comparison,
                                      const struct comparison_row *row, enum metric metric,
                                      size_t rivals);

enum side { SIDE_BASE, SIDE_NEW };

/* A side's typical value with other settings than the selection's, or NAN. */
double comparison_value(const struct comparison *comparison, const struct comparison_row *row,
                        enum metric metric, enum side side, bool raw);

/* The least and the greatest value of a figure in a side's runs. What is unknown is passed over. */
struct range {
    double low, high;
};
struct range comparison_range(const struct comparison *comparison, const struct comparison_row *row,
                              enum figure figure, enum side side);

#endif
