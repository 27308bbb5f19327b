/* A comparison puts two sets of runs side by side, by function or by path. The two "sides" are the
 * baseline and the new runs. This header is all that a format needs to write a diff. One thread at
 * a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_COMPARISON_H
#define TOOLS_ANALYSIS_COMPARE_COMPARISON_H

#include "tools/analysis/model/profile.h"

enum metric {
    METRIC_CALLS,
    METRIC_ALLOCATIONS, /* this and the next include those of callees */
    METRIC_BYTES,
    METRIC_INCLUSIVE,
    METRIC_EXCLUSIVE,
    METRIC_MEAN,
    METRIC_WAITING,
    METRIC_MIN,
    METRIC_P50,
    METRIC_P90,
    METRIC_P99,
    METRIC_P999,
    METRIC_MAX,
    METRIC_COUNT,
};

extern const char *const METRIC_NAMES[METRIC_COUNT];

static inline bool metric_is_count(enum metric metric)
{
    return metric < METRIC_INCLUSIVE;
}

enum verdict {
    VERDICT_UNKNOWN, /* one side lacks the figure */
    VERDICT_SAME,
    VERDICT_NOISE, /* the sides differ, but no more than the runs of one side do */
    VERDICT_CHANGED,
};

struct range {
    double low, high;
};

/* How one metric of one row changed, from a typical run of the baseline to a typical new run.
 * Values are calls or nanoseconds. Times are net or raw, and with or without waiting, as the
 * report's selection says. */
struct change {
    double base, now; /* 0 if that side lacks the row, and NAN if it lacks the figure */
    double noise;     /* how far apart the two could be by chance, or NAN without repeated runs */
    enum verdict verdict;
    /* A gate compares `growth` with its limit, or `growth` as a part of `growth_base`. Without
     * repeated runs these are `now - base` and `base`. With repeated runs they leave out what a
     * slower or busier machine explains, and `growth` is 0 if the change is within the noise. */
    double growth, growth_base;
    /* The ranges of `base` and `now`. An exclusive time keeps the callees that both sides left
     * untimed. */
    struct range base_range, now_range;
    /* How far apart the two can be while their ranges overlap. More runs do not reduce this part of
     * the noise. */
    double uncertainty;
    /* Most of a side's calls were untimed, so its figure says little beside its range. */
    bool is_bounded;
};

enum row_match {
    ROW_IN_BOTH,
    ROW_APPEARED,
    ROW_VANISHED,
    /* The baseline lacks the row but was cut short, so it may or may not be new. */
    ROW_UNLISTED,
};

/* Text is in no particular encoding, and lives as long as the comparison. */
struct comparison_row {
    const char *name;
    const char *label;                     /* a short name that no other function has */
    const char *signature, *module, *file; /* NULL when unknown */
    const char *module_path, *symbol;      /* for patterns; NULL when unknown */
    uint32_t line;                         /* 0 when unknown */
    uint32_t parent; /* in a comparison by path: an earlier row, or PROFILE_NONE */
    uint32_t depth;
    /* Indexes in the profile that merges all new runs, or PROFILE_NONE if the row has vanished. */
    uint32_t function, path;
    enum row_match match;
};

struct comparison {
    bool by_path;
    /* There is a row for every function or path of either side. Paths are in depth-first order. */
    struct comparison_row *rows;
    size_t row_count;
    /* In a comparison by path, this is the comparison of the same runs by function. */
    const struct comparison *functions;

    const char *base_name; /* the baseline, as the user named it */
    size_t base_runs, new_runs;
    bool has_noise; /* one side has separate runs, from which noise can be estimated */

    struct measurements *measurements;
    const struct gate *gate; /* NULL without --fail-if */
};

/* If `row` is NULL, this gives the change of the total. The total has only calls, and inclusive,
 * exclusive and waiting time. */
struct change comparison_change(const struct comparison *comparison,
                                const struct comparison_row *row, enum metric metric);

#endif
