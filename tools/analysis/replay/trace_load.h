/* The part of loading a trace that needs no profile: indexing it, and replaying it into a tally. It
 * goes in steps, which a helper thread may begin. One thread at a time may use a load. */
#ifndef TOOLS_ANALYSIS_REPLAY_TRACE_LOAD_H
#define TOOLS_ANALYSIS_REPLAY_TRACE_LOAD_H

#include "tools/analysis/base/task_queue.h"
#include "tools/analysis/replay/selector.h"
#include "tools/analysis/replay/workers.h"

/* A window is given relative to all traces together, so under a window a load stops at
 * LOAD_PREPARED, and a second one goes on from there. */
enum load_stage { LOAD_OPENED, LOAD_PREPARED, LOAD_REPLAYING, LOAD_REPLAYED, LOAD_FAILED };

/* What the loads of a profile have in common. */
struct load_plan {
    const struct profile_options *options;
    struct selector selector;
    bool has_one_input;
};

struct trace_load {
    struct task task; /* first, because its step gets a pointer to it */
    struct load_plan *plan;
    struct loaded_trace *trace;
    size_t place; /* how many traces come before it */
    enum load_stage stage, goal;
    struct profile_error error; /* at LOAD_FAILED */
    bool lacks_paths;           /* because of `only_for_steps` */

    struct filter filter;
    struct call_timer timer;
    struct chunk_stream chunks;
    struct tally tally;
    struct workers workers;
};

/* The trace stays the caller's. Returns NULL without memory. */
struct trace_load *trace_load_create(struct load_plan *plan, struct loaded_trace *trace,
                                     enum load_stage stage);
void trace_load_destroy(struct trace_load *load);

/* Returns false once the load has reached its goal, or has failed. */
bool trace_load_step(struct trace_load *load, bool may_start_workers);

bool trace_load_is_for_cursor(const struct trace_load *load);

/* Fills in the error for a step that ran out of memory or of room for paths. Returns false. */
bool trace_load_fail(const struct trace_load *load, const struct path_index *merged,
                     struct profile_error *error);

#endif
