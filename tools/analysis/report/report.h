/* A report is the rows that a view makes of a profile, chosen and ordered as the user asked.
 * Formats write any report from this description. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPORT_REPORT_H
#define TOOLS_ANALYSIS_REPORT_REPORT_H

#include "tools/analysis/sources/display_names.h"

enum sort_key {
    SORT_DEFAULT,
    SORT_EXCLUSIVE,
    SORT_INCLUSIVE,
    SORT_CALLS,
    SORT_MEAN,
    SORT_WAITING,
    SORT_NAME,
    SORT_MIN, /* from here on, in the order of PERCENTILES */
    SORT_P50,
    SORT_P90,
    SORT_P99,
    SORT_P999,
    SORT_MAX,
};

/* All zero is every row, in the view's own order, by net time. */
struct selection {
    enum sort_key sort;
    size_t top;     /* 0 for all */
    uint32_t depth; /* levels of a tree, 0 for all */
    uint64_t min_time_ns;
    bool min_time_given;
    bool raw, running, full_names;
    bool percentiles;     /* the profile has durations */
    const char *argument; /* of a view that takes one */
};

struct row {
    const char *name;  /* what it is about, in full; NULL when unknown */
    uint32_t subject;  /* an index in the profile, of a kind that the view knows */
    uint32_t function; /* or PROFILE_NONE */
    uint32_t parent;   /* in a tree: an earlier row, or PROFILE_NONE */
    uint32_t depth;
    uint32_t first_member, member_count; /* in report->members */
    uint64_t calls, untimed_calls;
    /* Of a label, the calls inside no other of its calls. Of a caller or a callee, the recursive
     * ones, whose time is in other rows. */
    uint64_t marked_calls;
    const struct histogram *durations; /* see views/percentiles.h */
    uint32_t inner_count;              /* rows in report->inner_rows, from its subject on */
    uint32_t place;                    /* among the rows, if ROW_AT made it */
    struct times inclusive, exclusive;
    uint64_t cpu_ns;  /* 0 when unknown */
    bool open;        /* a call had not returned at the end */
    bool lower_bound; /* calls went uncounted after TRACE_TINY=skip removed the hooks */
    bool untraced;    /* it never ran instrumented code, so only cpu_ns says anything */
    bool sampled;     /* its times are estimates, and its calls unknown */
    bool leads_back;  /* a callee that calls the named function, whose time it then lacks */
};

/* A view with a row for each path keeps only this much of each, and makes the rest when asked. */
struct listed_path {
    uint32_t path;
    uint32_t parent; /* as in a row */
};

struct report {
    const struct view *view;
    struct selection selection; /* with the sort key decided */
    struct profile *profile;
    struct symbolizer *symbolizer;
    struct display_names display_names;

    struct row *rows;           /* NULL if the view lists paths; see ROW_AT */
    struct listed_path *listed; /* or NULL, for all paths in their order */
    size_t row_count;
    size_t filtered_rows;                            /* left out by depth or time */
    size_t cut_rows;                                 /* left out by `top` */
    struct buffer members;                           /* see row_members */
    struct row total;                                /* of all rows, before any was left out */
    bool has_clock;                                  /* otherwise all times are unknown */
    double timed_call_cost_ns, untimed_call_cost_ns; /* of the hooks, over all processes */
    const char *overhead_warning;                    /* or NULL */
    const struct comparison *comparison;             /* under --diff, or NULL */

    struct buffer inner_rows; /* rows that belong to a row, for the view's inner_fields */
    struct buffer facts;      /* the view's own */
    struct buffer histograms; /* pointers to those that were made for rows */
    const char *refusal;      /* why there is no report, unless memory ran out */
};

enum value_type { VALUE_NULL, VALUE_TEXT, VALUE_INTEGER, VALUE_REAL, VALUE_BOOLEAN, VALUE_LIST };

struct value {
    enum value_type type;
    union {
        const char *text;
        uint64_t integer; /* also a boolean, and the length of a list */
        double real;
    };
};

/* A column of JSON and CSV. A set of fields ends with one that has no name. */
struct field {
    const char *name;
    struct value (*get)(struct report *report, const struct row *row, size_t argument);
    size_t argument;
    struct value (*get_item)(struct report *report, const struct row *row, size_t index);
};

/* It decides how rows are ordered and how a table lays them out. */
enum view_shape {
    SHAPE_CODE,      /* ranked, with inclusive and exclusive time */
    SHAPE_EXECUTION, /* ranked, with one time and CPU time */
    SHAPE_TREE,
    SHAPE_STACKS,
    SHAPE_PROCESSES,
    SHAPE_PATTERNS,
    SHAPE_LABELS,     /* ranked, with one time */
    SHAPE_NEIGHBOURS, /* ranked, as parts of a total that the view sets */
    SHAPE_CALLS,      /* single calls, each with a tree of inner rows */
};

enum { VIEW_MAX_FIELD_SETS = 6 };

struct view {
    const char *name;  /* its option, without the dashes */
    const char *value; /* what --help calls its argument, or NULL if it takes none */
    const char *help;
    const char *row_noun, *rows_noun;
    enum view_shape shape;
    bool needs_sources;
    bool needs_labels, needs_cursor; /* as in profile_options */
    bool has_percentiles;
    bool lists_paths;                                    /* its rows are the profile's paths */
    const struct field *fields[VIEW_MAX_FIELD_SETS + 1]; /* see report_fields */
    const struct field *heading; /* more for the top level of JSON, got with no row; or NULL */
    const struct field *inner_fields[VIEW_MAX_FIELD_SETS + 1]; /* of JSON's list "inside" */

    /* Makes the rows, a tree's depth first. False without memory, or after report_refuse. */
    bool (*build)(struct report *report);
    /* Appends what a table calls the row. NULL for the label of its function. */
    void (*put_label)(struct report *report, const struct row *row, struct buffer *out);
};

/* False without memory, or with a refusal. Either way the report needs report_deinit. */
bool report_init(struct report *report, const struct view *view, struct selection selection,
                 struct symbolizer *symbolizer);
void report_deinit(struct report *report);

/* For views: replaces the rows by `count` empty ones, each its own subject. False without memory.
 */
bool report_make_rows(struct report *report, size_t count);

struct row_copy {
    struct row row;
    struct profile_path path;
};

const struct row *report_read_row(const struct report *report, size_t index, struct row_copy *copy);

/* Points to a row of any view, at least to the end of the enclosing block. */
#define ROW_AT(report, index) report_read_row(report, index, &(struct row_copy){0})

/* For views: says why there can be no report, in a sentence without a full stop. Always false. */
__attribute__((format(printf, 2, 3))) bool report_refuse(struct report *report, const char *format,
                                                         ...);

/* The sets of fields of a row: the view's, then those that the selection adds, then NULL. */
const struct field *report_fields(const struct report *report, size_t index);

/* The first of the row's inner rows. Their parents are indexes in report->inner_rows. */
const struct row *row_inner_rows(const struct report *report, const struct row *row);

/* A list of indexes whose meaning the view gives. */
const uint32_t *row_members(const struct report *report, const struct row *row);

/* For views: appends a path's functions to the members, outermost first, and gives the row their
 * number as its depth and the last as its function. Failure shows in report->members. */
void row_add_stack(struct report *report, struct row *row, uint32_t path);

/* The warnings so far and then that of overhead, one for each index from 0, and then NULL. */
const char *report_warning(const struct report *report, size_t index);

/* Looks up files and lines now, so that the warnings are complete before any row is written. */
void report_locate_sources(struct report *report);

/* Whether the view's rows follow the sort key and the minimum time. */
bool view_is_ranked(const struct view *view);

/* The time that the selection ranks by and that tables show: net or raw, total or running. */
uint64_t selected_ns(const struct selection *selection, const struct times *times);

/* Whether the net time is no more than the error of the correction that gave it. */
bool times_are_uncertain(const struct times *times);

/* In a tree it includes the callees' waiting, so that it leads the way to where that happens. */
uint64_t row_waiting_ns(const struct report *report, const struct row *row);

/* `ns` for each timed call, rounded, or 0 without one. */
uint64_t row_mean_ns(const struct row *row, uint64_t ns);

#endif
