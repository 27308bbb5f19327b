/* Two sets of runs side by side, function by function or path by path. This is all that formats
 * need of a diff. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_COMPARISON_H
#define TOOLS_ANALYSIS_COMPARE_COMPARISON_H

#include "tools/analysis/model/profile.h"

enum metric {
    METRIC_CALLS,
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

enum verdict {
    VERDICT_UNKNOWN, /* a side cannot tell */
    VERDICT_SAME,
    VERDICT_NOISE, /* it differs, but no more than the measurements do among themselves */
    VERDICT_CHANGED,
};

/* One metric of one row, for a typical run of each side, in calls or nanoseconds. Times are net or
 * raw, total or running, as the report's selection says. */
struct change {
    double base, now; /* 0 where the row is absent, and NAN where that side cannot tell */
    double noise;     /* how far apart the two could be by chance, or NAN without repeated runs */
    enum verdict verdict;
    /* What a gate goes by. Without repeated runs they are now - base and base. Otherwise they leave
     * out what a slower or busier machine explains, and `growth` is 0 within the noise. */
    double growth, footing;
    double uncertainty; /* the part of the noise that net time has, however many runs there are */
};

enum presence {
    PRESENCE_BOTH,
    PRESENCE_APPEARED,
    PRESENCE_VANISHED,
    PRESENCE_UNLISTED, /* a baseline that was cut lacks it, so it may or may not be new */
};

/* Text is in no particular encoding, and lives as long as the comparison. */
struct comparison_row {
    const char *name;
    const char *label;                     /* short, and different for any two functions */
    const char *signature, *module, *file; /* NULL when unknown */
    const char *module_path, *symbol;      /* for patterns; NULL when unknown */
    uint32_t line;                         /* 0 when unknown */
    uint32_t parent;                       /* by path: an earlier row, or PROFILE_NONE */
    uint32_t depth;
    /* In the new side's profile, which merges all its runs. PROFILE_NONE for what vanished. */
    uint32_t function, path;
    enum presence presence;
};

struct comparison {
    bool by_path;
    /* Every function or path of either side. Paths are depth first. */
    struct comparison_row *rows;
    size_t row_count;
    /* Beside one by path, the same runs by function. Otherwise NULL. */
    const struct comparison *functions;

    const char *base_name; /* as the user gave it */
    size_t base_runs, new_runs;
    bool has_noise; /* a side has runs that can be told apart */

    struct measurements *measurements;
    const struct gate *gate; /* under --fail-if, or NULL */
};

/* With NULL for the row, that of all rows together, which has calls and the three summed times. */
struct change comparison_change(const struct comparison *comparison,
                                const struct comparison_row *row, enum metric metric);

#endif
