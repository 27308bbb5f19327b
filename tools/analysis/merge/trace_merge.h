/* One trace on its way into the profile, and the steps that take it there, in their order. For the
 * merger. All return false without memory. */
#ifndef TOOLS_ANALYSIS_MERGE_TRACE_MERGE_H
#define TOOLS_ANALYSIS_MERGE_TRACE_MERGE_H

#include "tools/analysis/merge/merger.h"

struct trace_merge {
    struct merger *merger;
    struct loaded_trace *trace;
    struct tally *tally;
    uint32_t
        *last_rows; /* of the nodes in the tally's tree: among its sums, then in the path table */
    uint32_t *total_rows;      /* of the paths in the totals */
    struct keyed_table shares; /* struct label_share by the index of the labels */
    double unpaid_ticks;
    struct profile_process process;
};

/* Lists the functions and labels, and names those whose records are lost. */
bool merge_list_names(struct trace_merge *merge);

/* Also sets the process's totals. */
bool merge_paths(struct trace_merge *merge);

/* For a trace of one process. */
bool merge_threads(struct trace_merge *merge);

/* Adds a thread of `addition->process`, whose last_path is a row of the path table for now. */
bool merge_list_thread(struct trace_merge *merge, struct profile_thread thread);

/* A summary does not tell which threads had which labels, so under a selection of labels one row
 * takes the place of all the process's threads. */
void merge_pool_threads(struct trace_merge *merge);

/* Adds `addition->process`. */
bool merge_list_process(struct trace_merge *merge);

/* For a combined summary, takes all the steps after the paths. */
bool merge_combined(struct trace_merge *merge);

/* The node where a thread stands at the end of the selection, or PATH_EMPTY. */
uint32_t merge_last_node(const struct trace_merge *merge, const struct thread_tally *thread);

#endif
