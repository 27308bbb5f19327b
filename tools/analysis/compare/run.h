/* The figures of one run, in the form that a comparison needs. A run is made from traces or read
 * from a saved report, and looks the same either way. One thread at a time. */
#ifndef TOOLS_ANALYSIS_COMPARE_RUN_H
#define TOOLS_ANALYSIS_COMPARE_RUN_H

#include "tools/analysis/base/arena.h"
#include "tools/analysis/report/report.h"

/* Each figure is a column of a report. The figures before FIGURE_MIN can be added up. */
enum figure {
    FIGURE_CALLS,
    FIGURE_UNTIMED_CALLS,
    FIGURE_LOWER_BOUND, /* not 0 when calls went uncounted */
    FIGURE_EXCLUSIVE,
    FIGURE_EXCLUSIVE_NET,
    FIGURE_EXCLUSIVE_WAITING,
    FIGURE_EXCLUSIVE_UNCERTAINTY,
    FIGURE_EXCLUSIVE_LOW,
    FIGURE_EXCLUSIVE_HIGH,
    FIGURE_INCLUSIVE,
    FIGURE_INCLUSIVE_NET,
    FIGURE_INCLUSIVE_WAITING,
    FIGURE_INCLUSIVE_UNCERTAINTY,
    FIGURE_INCLUSIVE_LOW,
    FIGURE_INCLUSIVE_HIGH,
    FIGURE_ALLOCATIONS,
    FIGURE_BYTES,
    FIGURE_MIN,
    FIGURE_P50,
    FIGURE_P90,
    FIGURE_P99,
    FIGURE_P999,
    FIGURE_MAX,
    FIGURE_COUNT,
};

/* A figure is NAN if it is unknown. */
struct figures {
    double of[FIGURE_COUNT];
};

/* Any text except `name` is NULL if it is unknown. */
struct run_function {
    const char *name, *signature, *label;
    const char *module, *unit, *file, *symbol;
    const char *kind; /* as in a report's column "kind" */
    uint32_t line;
    uint32_t in_profile; /* the function's index in the profile, or PROFILE_NONE */
    uint32_t identity;   /* see match_functions */
};

struct run_row {
    uint32_t function;   /* an index in the run's functions */
    uint32_t parent;     /* an earlier row, or PROFILE_NONE */
    uint32_t in_profile; /* the path's index in the profile, or PROFILE_NONE */
    struct figures figures;
};

struct run_rows {
    struct buffer list;
    bool is_cut; /* rows were left out, so a function that is missing may have been called */
};

struct run {
    struct arena *arena;
    struct buffer functions;
    struct run_rows by_function, by_path;
    bool has_paths;
    /* The hooks' cost for one call, which shows how fast the machine was; or 0. */
    double hook_cost_ns;
    size_t repetitions;     /* how many repetitions were added up to give these figures */
    uint64_t arguments;     /* a hash of the arguments of its first processes, or 0 */
    const char *incomplete; /* a sentence on why the figures do not cover the whole run, or NULL */
};

/* Returns false without memory. Call run_deinit either way. */
bool run_init(struct run *run);
void run_deinit(struct run *run);

/* Adds a function with a copy of its text, and returns its index. If memory runs out,
 * run_has_failed says so afterwards. */
uint32_t run_add_function(struct run *run, struct run_function function);

bool run_has_failed(const struct run *run);

/* Fills an empty run from the symbolizer's profile. Returns false without memory. */
bool run_take_profile(struct run *run, struct symbolizer *symbolizer, struct selection selection,
                      bool with_paths);

/* Adds the figures of further calls of the same function. If the two are `nested`, their times
 * overlap, and the greater inclusive time is kept. A percentile becomes the greater of the two,
 * which is an upper bound of the true one. */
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
