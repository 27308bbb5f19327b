/* A report is a list of rows that a view makes from a profile, chosen and sorted as the user asked.
 * A view describes its columns as fields, so a format can write any report without knowing the
 * view. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPORT_REPORT_H
#define TOOLS_ANALYSIS_REPORT_REPORT_H

#include "tools/analysis/model/slowdown.h"
#include "tools/analysis/model/unseen_ends.h"
#include "tools/analysis/sources/display_names.h"

enum sort_key {
    SORT_DEFAULT,
    SORT_EXCLUSIVE,
    SORT_INCLUSIVE,
    SORT_CALLS,
    SORT_MEAN,
    SORT_WAITING,
    SORT_NAME,
    SORT_MIN, /* this key and the rest are in the order of PERCENTILES */
    SORT_P50,
    SORT_P90,
    SORT_P99,
    SORT_P999,
    SORT_MAX,
};

/* Which rows and times a report shows. All zero means every row, in the view's own order, by net
 * time. */
struct selection {
    enum sort_key sort;
    size_t top;     /* how many rows to keep, or 0 for all */
    uint32_t depth; /* how many levels of a tree to keep, or 0 for all */
    uint64_t min_time_ns;
    bool min_time_given;
    bool raw, running, full_names;
    bool for_people;      /* the format is */
    bool weighs_bytes;    /* an export has allocations in the place of times */
    bool percentiles;     /* needs a profile that was loaded with durations */
    const char *argument; /* the value of the view's option, if it takes one */
    bool omits_source;    /* a format that shows source lines leaves them out */
    /* What narrowed the profile, for a report that says so. Both may be NULL. */
    const struct profile_selection *events;
    const struct function_filter *filter;
};

struct row {
    const char *name;  /* the full name of the row's subject, or NULL if unknown */
    uint32_t subject;  /* an index in the profile; the view decides of what */
    uint32_t function; /* PROFILE_NONE if the row is about no single function */
    uint32_t parent;   /* in a tree: an earlier row, or PROFILE_NONE */
    uint32_t depth;
    uint32_t first_member, member_count; /* a range of report->members */
    uint64_t calls, untimed_calls;
    /* In a row of --by-label, the outermost calls under that label. In a row of --callers or
     * --callees, the recursive calls, whose time is counted in other rows. */
    uint64_t marked_calls;
    const struct histogram *durations; /* see report/percentiles.h */
    const struct call_values *values;  /* of a single call, or NULL */
    const struct profile_usage *usage; /* of SHAPE_USAGE, or a slow call's wait for a lock */
    uint64_t weight;                   /* by which a view with `columns` is ranked */
    uint32_t inner_count; /* how many of report->inner_rows it has, from index `subject` on */
    uint32_t place;       /* the row's index, if ROW_AT made it from a path */
    struct times inclusive, exclusive;
    /* The most that untimed calls may add to the exclusive and the inclusive time, and the most
     * that untimed callees may have taken of the exclusive time. See report/ranges.h. */
    struct untimed_bound untimed[2];
    uint64_t untimed_callees_ns;
    struct doubt unseen[2]; /* about both times, from returns that no hook saw */
    uint64_t cpu_ns;        /* 0 when unknown */
    bool open;              /* a call had not returned at the end */
    bool lower_bound;       /* calls went uncounted after TRACE_TINY=skip removed the hooks */
    bool untraced;          /* it never ran instrumented code, so it may have no time but cpu_ns */
    bool sampled;           /* its times are estimates, and its calls unknown */
    bool leads_back; /* in --callees: it calls the chosen function again, and lacks that time */
};

/* A profile may have millions of paths. A view with a row for each path stores only this much of a
 * row, and ROW_AT makes the rest on demand. */
struct listed_path {
    uint32_t path;
    uint32_t parent; /* as in a row */
};

struct report {
    const struct view *view;
    struct selection selection; /* its sort key is never SORT_DEFAULT */
    struct profile *profile;
    struct symbolizer *symbolizer;
    struct display_names display_names;

    struct row *rows;           /* NULL if the view lists paths; see ROW_AT */
    struct listed_path *listed; /* the rows of a view that lists paths; NULL means all paths */
    size_t row_count;
    size_t filtered_rows;         /* how many rows --depth and --min-time left out */
    size_t cut_rows;              /* how many rows --top left out */
    struct buffer members;        /* see row_members */
    struct row total;             /* the sum of all rows, before any was left out */
    bool lacks_wait_kinds;        /* there is waiting, and the kind of none of it is known */
    struct untimed_bound untimed; /* of all untimed calls together */
    struct slowdown slowdown;
    bool tells_kernel_time;                          /* of all processes */
    bool has_clock;                                  /* if false, all times are unknown */
    double timed_call_cost_ns, untimed_call_cost_ns; /* the hooks' mean cost for one call */
    const char *overhead_warning;                    /* NULL if the overhead is small */
    const struct comparison *comparison; /* NULL unless there is a diff or a gate to show */

    struct buffer inner_rows; /* rows that are nested in other rows; see row_inner_rows */
    struct buffer facts;      /* for the view to use as it likes */
    struct buffer histograms; /* pointers to the histograms that the rows own */
    const char *refusal;      /* why making the report failed; NULL if memory ran out */
};

enum value_type {
    VALUE_NULL,
    VALUE_TEXT,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_BOOLEAN,
    VALUE_LIST,
    VALUE_NUMERAL, /* a number, written out in `text` */
    VALUE_OBJECT,  /* a list whose items are keys and values in turn */
};

struct value {
    enum value_type type;
    union {
        const char *text;
        uint64_t integer; /* also holds a boolean, or the length of a list */
        double real;
    };
};

/* A column of a JSON or CSV report. `get` is called with `argument`. If it returns a list,
 * `get_item` gives the items. An array of fields ends with a field that has no name. */
struct field {
    const char *name;
    struct value (*get)(struct report *report, const struct row *row, size_t argument);
    size_t argument;
    struct value (*get_item)(struct report *report, const struct row *row, size_t index);
};

/* A view's shape decides how its rows are sorted, and how a table lays them out. */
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
    SHAPE_SEQUENCE,   /* single calls in order, which are made as they are written */
    SHAPE_USAGE,      /* ranked by weight, and perhaps a tree */
};

enum { VIEW_MAX_FIELD_SETS = 8 };

struct view {
    const char *name;  /* the option that chooses the view, without the dashes */
    const char *value; /* what --help calls its argument, or NULL if it takes none */
    const char *help;
    const char *row_noun, *rows_noun;
    enum view_shape shape;
    bool needs_sources;
    bool needs_labels, needs_cursor; /* as in profile_options */
    bool needs_spreads;
    bool has_percentiles;
    bool has_allocations;       /* its rows can tell what was allocated inside them */
    const struct view *by_path; /* what it becomes together with --by-path, or NULL */
    /* The figures in a table of SHAPE_USAGE or of ranks. Such a view is ranked by `weight`. */
    const struct field *columns;
    bool lists_paths; /* its rows are the profile's paths; see struct listed_path */
    /* The sets of fields of a row, followed by NULL. */
    const struct field *fields[VIEW_MAX_FIELD_SETS + 1];
    /* Extra fields for the top level of JSON, which get no row; or NULL. */
    const struct field *heading;
    /* The fields of JSON's list "inside". */
    const struct field *inner_fields[VIEW_MAX_FIELD_SETS + 1];

    /* Makes the rows. Those of a tree must be in depth-first order. Returns false without memory,
     * or after calling report_refuse. */
    bool (*build)(struct report *report);
    /* A view with too many rows to keep has this, and makes each as it is asked. It returns NULL
     * after the last, and after calling report_refuse. */
    const struct row *(*next_row)(struct report *report);
    void (*finish)(struct report *report); /* frees what report->facts points to; may be NULL */
    /* Appends the name that a table shows for the row. If this is NULL, a table shows the name of
     * the row's function. */
    void (*put_label)(struct report *report, const struct row *row, struct buffer *out);
    /* Appends the sentence above a table of ranks, or the one below it. */
    void (*put_remark)(struct report *report, bool is_above, struct buffer *out);
};

/* Makes the view's rows and ranks them. Returns false without memory, or with report->refusal set.
 * Call report_deinit either way. */
bool report_init(struct report *report, const struct view *view, struct selection selection,
                 struct symbolizer *symbolizer);
void report_deinit(struct report *report);

/* For views: replaces the rows by `count` empty ones, each of which has its own index as its
 * subject. Returns false without memory. */
bool report_make_rows(struct report *report, size_t count);

struct row_copy {
    struct row row;
    struct profile_path path;
};

const struct row *report_read_row(const struct report *report, size_t index, struct row_copy *copy);

/* Points to a row of any view. The pointer is valid at least to the end of the enclosing block. */
#define ROW_AT(report, index) report_read_row(report, index, &(struct row_copy){0})

/* Like report_read_row, for a format that reads all rows once and in order. It returns NULL after
 * the last. Only this gives the rows of a view that has `next_row`. */
const struct row *report_next_row(struct report *report, size_t index, struct row_copy *copy);

/* For views: records why there can be no report, as a sentence without a full stop. Returns
 * false. */
__attribute__((format(printf, 2, 3))) bool report_refuse(struct report *report, const char *format,
                                                         ...);

/* Returns one of the row's sets of fields, counting from 0, or NULL after the last. The view's own
 * sets come first, and then the percentiles if the selection has them. */
const struct field *report_fields(const struct report *report, size_t index);

/* Returns the first of a row's inner rows, which --slowest uses for what happened inside a call.
 * The `parent` of an inner row is an index in report->inner_rows. */
const struct row *row_inner_rows(const struct report *report, const struct row *row);

/* Returns the row's members. They are indexes, such as those of the threads that share a stack, and
 * the view decides what they mean. */
const uint32_t *row_members(const struct report *report, const struct row *row);

/* For views: appends the functions of a path to report->members, outermost first. The row's `depth`
 * becomes their number, and its `function` the innermost one. Without memory,
 * report->members.failed is set. */
void row_add_stack(struct report *report, struct row *row, uint32_t path);

/* Returns one of the report's warnings, counting from 0, or NULL after the last. The warning about
 * overhead follows those of the profile. */
const char *report_warning(const struct report *report, size_t index);

/* Looks up the source files and lines of all rows. A lookup can add warnings, so a format that
 * writes its warnings before its rows calls this first. */
void report_locate_sources(struct report *report);

/* Whether --sort and --min-time apply to the view's rows. */
bool view_is_ranked(const struct view *view);

/* Returns the time that the selection ranks by and that tables show. It is net or raw, and with or
 * without waiting. */
uint64_t selected_ns(const struct selection *selection, const struct times *times);

/* Returns the times whose waiting a row shows. In a tree this includes the waiting of callees, so
 * that the reader can follow it down to where the thread waits. */
const struct times *row_waiting(const struct report *report, const struct row *row);

/* Whether preemption gets a column, because it is large beside the running time. */
bool report_is_much_preempted(const struct report *report);

/* Divides `ns` by the row's timed calls, and rounds. Returns 0 if there is no timed call. */
uint64_t row_mean_ns(const struct row *row, uint64_t ns);

#endif
