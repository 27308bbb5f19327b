/* What any number of traces add up to, and the calls that load and reshape it. This is all that
 * views need of the reader. One thread at a time; loading starts and joins workers of its own. */
#ifndef TOOLS_ANALYZE_READER_PROFILE_H
#define TOOLS_ANALYZE_READER_PROFILE_H

#include "core/buffer.h"
#include "core/format.h"

/* Items refer to each other by their index in the profile's arrays. Text is never NULL, is empty
 * when unknown, is in no particular encoding, and lives as long as the profile. */
#define PROFILE_NONE UINT32_MAX

/* From the best to the worst. */
enum profile_ending { ENDED_EXIT, ENDED_RUNNING, ENDED_ABRUPT, ENDED_UNKNOWN };

/* What a thread or a process spent in instrumented code. A process's totals are those of its paths,
 * and its threads' add up to them unless hook costs exceed all of some thread's running time. */
struct profile_totals {
    uint64_t calls;
    uint64_t untimed_calls; /* part of calls */
    uint64_t raw_ns, net_ns, waiting_ns;
};

struct profile_process {
    const char *file; /* the trace, as it was named */
    uint64_t file_bytes;
    const char *program, *host;
    const char **arguments; /* from argv[0] */
    size_t argument_count;
    uint64_t pid, parent_pid, run_id, trace_id;

    enum clock_kind clock;
    const char *clock_reason; /* why it is not the TSC */
    double ticks_per_second;  /* 0 when unknown: all its times are then 0, with a warning */
    uint64_t start_wall_ns;   /* since 1970, or 0 */
    uint64_t duration_ns;

    uint32_t first_thread, thread_count;
    uint64_t events;           /* entries and exits that were read */
    uint64_t recovered_events; /* those of them that came from the live file */
    struct profile_totals totals;

    double inner_cost_ns, outer_cost_ns, untimed_cost_ns, cost_uncertainty_ns; /* per call */
    uint64_t hook_ns;  /* those costs over all calls, as far as the calls had the time */
    uint64_t pause_ns; /* the tracer's other time on traced threads */
    uint64_t repairs, stray_exits, switches, guesses;

    enum profile_ending ended;
    bool complete;          /* no event is missing, and no chunk that describes them */
    bool lost_events_known; /* otherwise lost_events is a lower bound */
    uint64_t lost_events;
};

/* One build of one program or library, however often it was loaded. */
struct profile_module {
    const char *path;
    struct span build_id;
};

/* Functions are told apart by module and offset, so a caller may replace the names after loading.
 * One that has the same symbol and unit in several builds of a file is listed under the first. */
struct profile_function {
    const char *symbol; /* not demangled */
    const char *unit;   /* the source file of a static function, from the symbol table */
    const char **aliases;
    size_t alias_count;
    uint32_t module; /* or PROFILE_NONE, and the offset is then an address, or 0 if that is lost */
    uint32_t flags;  /* FUNCTION_SKIPPED */
    uint64_t offset;
};

struct profile_thread {
    uint32_t process;
    uint32_t id; /* within its process */
    uint64_t os_id;
    const char *name;
    struct profile_totals totals;
    uint64_t cpu_ns;    /* 0 when unknown */
    bool untraced;      /* it never ran instrumented code */
    bool ended;         /* before its process did */
    uint32_t last_path; /* where it stood at the end, or PROFILE_NONE */
};

/* Each inclusive time is exactly the path's exclusive one plus its children's inclusive ones.
 * Waiting is part of the net time, and that of the raw time. */
struct profile_path {
    uint32_t parent; /* PROFILE_NONE for a root */
    uint32_t function;
    uint32_t depth; /* 0 for a root */
    bool open;      /* a call on it had not returned at the end */
    uint64_t calls;
    uint64_t untimed_calls; /* part of calls; their time is with the nearest timed caller */
    uint64_t inclusive_ns, exclusive_ns;
    uint64_t inclusive_net_ns, exclusive_net_ns;
    uint64_t inclusive_waiting_ns, waiting_ns;
    uint64_t inclusive_uncertainty_ns, exclusive_uncertainty_ns; /* of the net times */
};

struct profile {
    struct profile_process *processes;
    struct profile_module *modules;
    struct profile_function *functions; /* some may be on no path */
    struct profile_thread *threads;     /* by process, then by id */
    struct profile_path *paths;         /* depth first: each is followed by its whole subtree */
    const char **warnings;              /* sentences without a full stop, each naming its file */
    size_t process_count, module_count, function_count, thread_count, path_count, warning_count;

    /* Over all processes. */
    enum profile_ending ended; /* the worst */
    bool complete;
    bool lost_events_known;
    uint64_t lost_events;

    struct arena *arena;
};

struct profile_options {
    unsigned workers; /* 0 for one on each processor */
    /* Called often, on the loading thread. `total_bytes` is 0 when a pipe leaves it unknown. */
    void (*progress)(void *context, uint64_t read_bytes, uint64_t total_bytes);
    void *progress_context;
};

enum profile_failure {
    PROFILE_MISSING = 1,
    PROFILE_UNREADABLE,
    PROFILE_EMPTY,
    PROFILE_FOREIGN,
    PROFILE_NEWER_FORMAT,
    PROFILE_NO_TRACES, /* in a directory */
    PROFILE_NO_MEMORY,
};

struct profile_error {
    enum profile_failure failure;
    char message[4352]; /* names the file; no full stop or newline */
};

/* Reads and merges traces. A name is a file, a pipe, "-" for standard input, or a directory whose
 * *.trc files count. Damage gives warnings, not failure. NULL on failure. `options` may be NULL. */
struct profile *profile_load(const char *const *names, size_t name_count,
                             const struct profile_options *options, struct profile_error *error);
void profile_destroy(struct profile *profile);

/* A terminated copy that lives as long as the profile. NULL without memory. */
const char *profile_keep_text(struct profile *profile, struct span text);

/* Adds a warning. False without memory. */
__attribute__((format(printf, 2, 3))) bool profile_warn(struct profile *profile, const char *format,
                                                        ...);

/* Takes the functions with removed[index] set off all paths. Their time stays with the caller,
 * their callees attach there, and equal paths merge. A removed root's own time leaves the paths.
 * Totals of threads and processes stay as recorded. False without memory, with nothing changed. */
bool profile_remove_functions(struct profile *profile, const bool *removed);

/* Traces that lie beside the loaded ones and belong to the same runs, but were not loaded, sorted
 * by name. False without memory. */
bool profile_find_siblings(struct profile *profile, const char ***names, size_t *count);

#endif
