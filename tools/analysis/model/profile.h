/* A profile is what any number of traces add up to: processes, threads, functions and call paths
 * with their figures. Every view and output format works on it. merge/load.h makes one from files,
 * and cursor/event_cursor.h gives its single calls. One thread at a time may use a profile. */
#ifndef TOOLS_ANALYSIS_MODEL_PROFILE_H
#define TOOLS_ANALYSIS_MODEL_PROFILE_H

#include <stdarg.h>

#include "core/base/buffer.h"
#include "core/format/format.h"
#include "core/format/times.h"
#include "core/replay/histogram.h"
#include "tools/analysis/base/packed_array.h"

/* Items refer to each other by their index in the profile's arrays. Text is never NULL, is empty
 * when unknown, is in no particular encoding, and lives as long as the profile. */
#define PROFILE_NONE UINT32_MAX

/* Traces with more paths than this, alone or together, are refused. */
enum { PROFILE_MAX_PATHS = 20000000 };

/* How a process ended, ordered from the best case to the worst. */
enum profile_ending { ENDED_EXIT, ENDED_RUNNING, ENDED_ABRUPT, ENDED_UNKNOWN };

/* What a thread or a process spent in instrumented code. A process's totals are the sums over its
 * paths. The totals of its threads add up to the same, unless the hooks' cost exceeds all of some
 * thread's running time. */
struct profile_totals {
    uint64_t calls;
    uint64_t untimed_calls; /* part of calls */
    uint64_t raw_ns, net_ns, waiting_ns;
    struct wait_parts waiting_parts;
    struct margins margins;
};

static inline struct profile_totals totals_of(uint64_t calls, uint64_t untimed_calls,
                                              const struct times *times)
{
    return (struct profile_totals){calls,         untimed_calls,     times->raw_ns,
                                   times->net_ns, times->waiting_ns, times->waiting_parts,
                                   times->margins};
}

static inline struct times times_of_totals(const struct profile_totals *totals)
{
    return (struct times){totals->raw_ns, totals->net_ns, totals->waiting_ns, totals->margins,
                          totals->waiting_parts};
}

/* What a combined summary has of the times of a rank's functions. */
enum rank_detail { DETAIL_NONE, DETAIL_IN_SPREADS, DETAIL_OWN_ROWS };

/* A process's place in a parallel job. The processes that a rank starts have its number too. */
struct process_rank {
    bool exists;
    bool is_partial; /* other traces of the rank exist, and may be merged later */
    bool is_combined;
    enum rank_detail detail; /* if it comes from a combined summary */
    uint64_t number;
    uint64_t count;           /* of the job's ranks, or 0 if unknown */
    struct times mpi;         /* in calls of MPI */
    struct times mpi_threads; /* all the time of the threads that made those calls */
};

struct profile_process {
    const char *file; /* the trace, as it was named */
    uint64_t file_bytes;
    const char *program, *host;
    const char **arguments; /* from argv[0] */
    size_t argument_count;
    uint64_t pid, parent_pid, run_id, trace_id;
    /* If the process comes from a summary of a selection, a number that tells this selection from
     * others of the same trace. Otherwise 0. */
    uint64_t part;
    struct process_rank rank;

    enum clock_kind clock;
    const char *clock_reason; /* why it is not the TSC */
    double ticks_per_second;  /* 0 when unknown: all its times are then 0, with a warning */
    uint64_t start_wall_ns;   /* since 1970, or 0 */
    uint64_t duration_ns;

    uint32_t first_thread, thread_count;
    uint64_t unlisted_threads; /* traced ones of which the selection has nothing */
    uint64_t events;           /* entries and exits that were read */
    uint64_t recovered_events; /* those of them that came from the live file */
    struct profile_totals totals;

    double inner_cost_ns, outer_cost_ns, untimed_cost_ns, cost_uncertainty_ns; /* per call */
    uint64_t hook_ns;  /* those costs over all calls, as far as they could be taken out */
    uint64_t stall_ns; /* the rest of the time that the tracer took from threads */
    uint64_t tiny_ns;  /* the mean time below which functions went untimed, or 0 if unknown */
    uint64_t repairs, stray_exits, switches, guesses;

    enum profile_ending ended;
    bool complete;          /* no event is missing, and no chunk that describes them */
    bool lost_events_known; /* otherwise lost_events is a lower bound */
    uint64_t lost_events;
    uint64_t dropped_events, gaps; /* under TRACE_BACKLOG=drop; part of lost_events */

    /* All or part of the trace has only totals. No view of single calls or moments covers that
     * part. */
    bool is_summary;
    bool has_timeline; /* it has events from before any totals, for a cursor to read */
    bool is_sampled;   /* from trace-ctl sample: times are estimates, and calls unknown */
    bool tells_kernel_time;
    uint64_t records;   /* the RECORDS_ bits of core/format/values.h */
    uint64_t sample_ns; /* the time that a sample stands for, or 0 if that is unknown */
    uint64_t doubt_ns;  /* so much sampled time may be on wrong stacks, beyond chance */
    /* Where the recorded history begins, since the start of the process. A flight recorder may have
     * lost what came before. */
    uint64_t first_event_ns;
    const char *excerpt_reason; /* why a snapshot was written */
};

/* A set of labels, and what was done under it. Equal sets of different traces merge. */
struct profile_labels {
    const char **keys, **values; /* sorted by key */
    size_t count;
    struct profile_totals totals;
};

/* One build of one program or library, however often it was loaded. */
struct profile_module {
    const char *path;
    struct span build_id;
    /* How many functions were to get hooks at run time, how many got them, and in which process. */
    uint64_t wanted_functions, hooked_functions;
    size_t first_process;
};

/* Functions are told apart by module and offset, so a caller may replace their names after loading.
 * A function that has the same symbol and unit in several builds of a file is listed once, under
 * the first build. */
struct profile_function {
    const char *symbol; /* not demangled */
    const char *unit;   /* the source file of a static function, from the symbol table */
    const char **aliases;
    size_t alias_count;
    struct span parameters; /* as in a function_record; empty unless its values were recorded */
    /* If this is PROFILE_NONE, `offset` is an address, or 0 if the address is lost. */
    uint32_t module;
    uint32_t flags; /* as in the format. A zone is told apart by its name alone */
    uint64_t offset;
    /* What the function did on folded paths, or NULL. A summary folds the paths that it has no room
     * for into one path below their deepest kept caller, whose function has FUNCTION_OVERFLOW. For
     * exact totals by function, leave that function out and add these figures, in which recursion
     * counts once. */
    const struct profile_path *folded;
    struct histogram durations; /* under `durations_by_function`, what its paths would have had */
};

struct profile_thread {
    uint32_t process;
    uint32_t id; /* within its process */
    uint64_t os_id;
    const char *name;
    struct profile_totals totals;
    uint64_t cpu_ns; /* 0 when unknown */
    /* Its running time outside traced functions, or 0 if unknown. `totals` include this if the
     * profile has a path for it. */
    struct times outside;
    bool untraced;      /* it never ran instrumented code */
    bool ended;         /* before its process did */
    uint64_t members;   /* 1, or in a summary how many ended threads of this name it stands for */
    uint32_t last_path; /* where it stood at the end, or PROFILE_NONE */
};

/* The most that some untimed calls may have taken, and the most of that which can be running time.
 */
struct untimed_bound {
    uint64_t ns, running_ns;
};

static inline void untimed_bound_add(struct untimed_bound *sum, struct untimed_bound more)
{
    sum->ns += more.ns;
    sum->running_ns += more.running_ns;
}

/* A call path: a function together with all its callers. Its inclusive raw, net and waiting times
 * are exactly its exclusive ones plus the inclusive ones of its children. */
struct profile_path {
    uint32_t parent; /* PROFILE_NONE for a root */
    uint32_t function;
    uint32_t depth; /* 0 for a root */
    bool open;      /* a call on it had not returned at the end */
    uint64_t calls;
    uint64_t untimed_calls; /* part of calls; their time is with the nearest timed caller */
    struct times inclusive, exclusive;
    /* The most that its own untimed calls, and those of its callees, may have taken. Both are 0
     * until profile_bound_untimed_calls has run. */
    struct untimed_bound untimed;
    uint64_t untimed_callees_ns;
    uint32_t labels; /* the same for a whole tree; 0 unless the options keep labels apart */
    uint32_t doubts; /* see unseen_ends.h */
    /* The raw inclusive times of its calls, if the options ask for them. Untimed calls are missing,
     * and so are calls whose start or end was not recorded. */
    struct histogram durations;
};

/* The time that samples found a call path at one line of its innermost function. */
struct profile_line {
    uint32_t path;     /* PROFILE_NONE once --focus has left it out */
    uint32_t function; /* differs from the path's once it has been taken off the paths */
    uint32_t caller;   /* the nearest line further out, which is an earlier one, or PROFILE_NONE */
    uint32_t place;    /* a function with FUNCTION_LINE, which gives the file and the number */
    struct times inclusive, exclusive;
};

struct profile {
    struct profile_process *processes;
    struct profile_module *modules;
    struct profile_function *functions; /* some may be on no path */
    struct profile_thread *threads;     /* by process, then by id */
    struct packed_array path_rows;      /* see PATH_AT */
    uint32_t *row_of_path;
    struct profile_line *lines;
    size_t line_count;
    struct buffer doubts; /* see model/unseen_ends.h */
    struct buffer usage;  /* see model/usage.h */
    const struct profile_usage *inclusive_allocations;
    bool wants_usage, has_usage;   /* it was loaded `for_usage`; that of its events has been read */
    bool has_rough_peaks;          /* only those of paths are known */
    struct profile_labels *labels; /* the first is the empty set */
    size_t labels_count;
    const char **warnings; /* sentences without a full stop, each naming its file */
    size_t process_count, module_count, function_count, thread_count, path_count, warning_count;

    /* Over all processes. */
    enum profile_ending ended; /* the worst */
    bool complete;
    bool lost_events_known;
    uint64_t lost_events;
    bool is_sampled;    /* any of them */
    uint64_t sample_ns; /* the longest */
    uint64_t doubt_ns;

    /* The stretch of time in which all spans lie, since profile_start_wall_ns. */
    uint64_t window_from_ns, window_to_ns;

    struct arena *arena;
    /* What profile_load keeps for later passes over the traces, and the function that frees it.
     * Both are NULL in a profile that was made in another way. */
    struct load_state *load_state;
    void (*destroy_load_state)(struct load_state *state);
};

static inline struct profile_path *profile_read_path(const struct profile *profile, size_t index,
                                                     struct profile_path *copy)
{
    return packed_array_get(&profile->path_rows, profile->row_of_path[index], copy);
}

/* Points to a copy of a path, which lasts to the end of the enclosing block. Paths are stored
 * packed, so there is no struct to point to. They are in depth-first order: each is followed by its
 * whole subtree. */
#define PATH_AT(profile, index) profile_read_path(profile, index, &(struct profile_path){0})

/* Stores a changed copy of a path. Returns false without memory. */
static inline bool profile_change_path(struct profile *profile, size_t index,
                                       const struct profile_path *copy)
{
    return packed_array_put(&profile->path_rows, profile->row_of_path[index], copy);
}

/* A moment, as the user gave it. */
struct profile_moment {
    enum { MOMENT_NONE, MOMENT_SINCE_START, MOMENT_BEFORE_END, MOMENT_SINCE_1970 } kind;
    uint64_t ns; /* the start and the end are those of all the traces together */
};

/* Says which events count. All zero selects every event. With a window, `last_path` and `open`
 * describe the window's end. Threads that have nothing selected are left out.
 *
 * Loading fails with PROFILE_BAD_SELECTION if a summary would have to be cut by time or thread, or
 * if a thread or label matches nothing. */
struct profile_selection {
    struct profile_moment from, to;
    const char *const *threads; /* any of these: an OS id, or a glob on the name */
    const char *const *labels;  /* KEY=GLOB: for each key, any of those given. `KEY=` is no label */
    size_t thread_count, label_count;
};

struct file_extent {
    uint64_t offset, bytes;
};

/* Tells the loader to read only some chunks of one growing trace, which must be a regular file. The
 * loader takes the chunks that it skips for lost ones, and warns of them. */
struct profile_excerpt {
    /* Whole chunks, sorted by offset. The first chunk of the trace is always read, and so is all
     * that follows the start of the last extent. */
    const struct file_extent *extents;
    size_t extent_count;
    const char *live_path; /* replaces the path that the trace gives for its live file */
};

enum progress_stage {
    PROGRESS_LOADING,
    PROGRESS_REREADING,
    PROGRESS_WRITING,  /* the amounts are not bytes, and only their ratio means anything */
    PROGRESS_PRINTING, /* some rows of the report follow, and then the pass goes on */
    PROGRESS_PAUSED,
};

/* `show` may be NULL. It is called often on the thread that uses the profile, while it is loaded
 * and in later passes. Those end with PROGRESS_PAUSED, after which a report may be printed.
 * `total_bytes` is 0 if a pipe leaves the size unknown. */
struct profile_progress {
    void (*show)(void *context, enum progress_stage stage, uint64_t read_bytes,
                 uint64_t total_bytes);
    void *context;
};

struct profile_options {
    unsigned workers; /* 0 for one on each processor */
    struct profile_progress progress;

    /* If this is set, the trace holds samples that have just been taken, and has this name in
     * messages. It cannot be read a second time. */
    const char *title;
    const struct profile_excerpt *excerpt; /* NULL to read whole traces */
    struct profile_selection selection;
    bool durations; /* fill the paths' histograms */
    /* Those of events go to the functions instead. That is faster, but rules out a focus. */
    bool durations_by_function;
    bool labels_apart; /* paths under different labels do not merge */
    bool for_cursor;   /* an event cursor will be opened, so a pipe is kept in a temporary file */
    bool for_timeline; /* that cursor will be one for a timeline, which loading may prepare */
    bool for_usage;    /* the same, but only for traces that watch allocations, locks or I/O */
    bool for_spreads;  /* keep what merge/rank_times.h needs */
    /* The time outside traced functions stays with the threads and gets no path, since only the
     * last of several merges can tell whether it matters. */
    bool outside_apart;
    /* Only the cursor's steps are wanted, and soon. The profile of a long trace then gets no paths,
     * and no calls or times. */
    bool only_for_steps;
    uint32_t max_paths; /* 0 for PROFILE_MAX_PATHS, which it must not exceed */
};

enum profile_failure {
    PROFILE_MISSING = 1,
    PROFILE_UNREADABLE,
    PROFILE_EMPTY,
    PROFILE_FOREIGN,
    PROFILE_NEWER_FORMAT,
    PROFILE_NO_TRACES, /* in a directory */
    PROFILE_NO_MEMORY,
    PROFILE_BAD_SELECTION,
    PROFILE_TOO_MANY_PATHS,
};

struct profile_error {
    enum profile_failure failure;
    char message[4352]; /* names the file; no full stop or newline */
};

void profile_destroy(struct profile *profile);

/* The earliest start of a process, in nanoseconds since 1970. */
uint64_t profile_start_wall_ns(const struct profile *profile);

/* Both return terminated text that lives as long as the profile, or NULL without memory. */
const char *profile_keep_text(struct profile *profile, struct span text);
__attribute__((format(printf, 2, 0))) const char *
profile_keep_formatted(struct profile *profile, const char *format, va_list arguments);

/* Appends a set of labels. `pairs` is as in a labels_record, and must live as long as the profile.
 * Returns the set's index, or PROFILE_NONE without memory. */
uint32_t profile_add_labels(struct profile *profile, struct span pairs);

/* Adds a warning. Returns false without memory. */
__attribute__((format(printf, 2, 3))) bool profile_warn(struct profile *profile, const char *format,
                                                        ...);

/* Whether any function has this flag. */
bool profile_has_function(const struct profile *profile, uint32_t flag);

#endif
