/* What one run did, in the form that a comparison needs, whether it comes from traces or from a
 * saved report. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_RUN_H
#define TOOLS_ANALYSIS_COMPARE_RUN_H

#include "tools/analysis/base/arena.h"
#include "tools/analysis/report/report.h"

/* Those before FIGURE_MIN add up. Each is a column of reports. */
enum figure {
    FIGURE_CALLS,
    FIGURE_UNTIMED_CALLS,
    FIGURE_LOWER_BOUND, /* not 0 when calls went uncounted */
    FIGURE_EXCLUSIVE,
    FIGURE_EXCLUSIVE_NET,
    FIGURE_EXCLUSIVE_WAITING,
    FIGURE_EXCLUSIVE_UNCERTAINTY,
    FIGURE_INCLUSIVE,
    FIGURE_INCLUSIVE_NET,
    FIGURE_INCLUSIVE_WAITING,
    FIGURE_INCLUSIVE_UNCERTAINTY,
    FIGURE_MIN,
    FIGURE_P50,
    FIGURE_P90,
    FIGURE_P99,
    FIGURE_P999,
    FIGURE_MAX,
    FIGURE_COUNT,
};

/* NAN is unknown. */
struct figures {
    double of[FIGURE_COUNT];
};

/* Text but the name is NULL when unknown. */
struct run_function {
    const char *name, *signature, *label;
    const char *module, *unit, *file, *symbol;
    const char *kind; /* as in reports */
    uint32_t line;
    uint32_t in_profile; /* or PROFILE_NONE */
    uint32_t identity;   /* see match_functions */
};

struct run_row {
    uint32_t function;   /* in the run's list */
    uint32_t parent;     /* an earlier row, or PROFILE_NONE */
    uint32_t in_profile; /* of a path, or PROFILE_NONE */
    struct figures figures;
};

struct run_rows {
    struct buffer list;
    bool is_cut; /* so a row that it lacks may have had calls */
};

struct run {
    struct arena *arena;
    struct buffer functions;
    struct run_rows by_function, by_path;
    bool has_paths;
    double hook_cost_ns;    /* of one call, which shows how fast the machine was; or 0 */
    size_t repeats;         /* how many runs its figures add up */
    uint64_t arguments;     /* a hash of those that its first processes were given; or 0 */
    const char *incomplete; /* why it does not cover the whole run, naming the file, or NULL */
};

/* False without memory. Either way the run needs run_deinit. */
bool run_init(struct run *run);
void run_deinit(struct run *run);

/* Copies the text, and returns the function's index. A lack of memory shows in run_has_failed. */
uint32_t run_add_function(struct run *run, struct run_function function);

bool run_has_failed(const struct run *run);

/* Fills an empty run from a profile. False without memory. */
bool run_take_profile(struct run *run, struct symbolizer *symbolizer, struct selection selection,
                      bool with_paths);

/* Adds other calls of the same function. Unless `nested`, their time does not overlap. A percentile
 * becomes the greater of the two, which is an upper bound. */
void figures_add(struct figures *sum, const struct figures *more, bool nested);

static inline struct run_function *run_functions(const struct run *run, size_t *count)
{
    *count = run->functions.bytes / sizeof(struct run_function);
    return (void *)run->functions.data;
}

static inline struct run_row *run_rows(const struct run_rows *rows, size_t *count)
{
    *count = rows->list.bytes / sizeof(struct run_row);
    return (void *)rows->list.data;
}

#endif
